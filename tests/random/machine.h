#pragma once

// The host's model of a launch. Each piece of a random kernel is its OpenCL C text together with a
// function that does the same to this model, so the reference shares nothing with the driver.

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace trefoil::random {

// An integer of any type, extended to 64 bits by that type's sign.
using Value = uint64_t;

struct Type {
  int bits;
  bool is_signed;

  std::string name() const;
  Value wrap(Value value) const;
  Value saturate(__int128 value) const;
  __int128 widen(Value value) const;
  Value load(const std::vector<uint8_t>& memory, size_t offset) const;
  void store(std::vector<uint8_t>& memory, size_t offset, Value value) const;
};

inline constexpr Type int_type{32, true}, uint_type{32, false}, ulong_type{64, false};

inline constexpr int variable_count = 8;
inline constexpr int uniform_variable_count = 2;  // The first ones: equal across a work-group.
inline constexpr int deepest_nesting = 4;
inline constexpr int counter_count = 4;

// `in` points this far into the input, so that an index may be any short or ushort.
inline constexpr size_t input_origin = 8 << 15;
inline constexpr size_t input_size = input_origin + (8 << 16);

struct Geometry {
  std::vector<size_t> global, local, offset;

  int total() const;
  int group_size() const;
};

// The kernel's scalar arguments.
struct Scalars {
  int32_t width;
  int32_t small;
  uint32_t almost_wrapped;  // Just under 2^32.
};

struct Group {
  const std::vector<uint8_t>& input;
  std::vector<uint8_t>& output;
  std::vector<Value> tile;
  std::array<uint32_t, counter_count> counters;
};

enum class Flow { running, broke, continued, returned };

struct Item {
  Group* group;
  std::array<Value, 3> global_id, local_id, group_id;
  int id;    // Within the launch, from zero.
  int lane;  // Within the group.
  std::array<Value, variable_count> variables;
  std::array<int, deepest_nesting> loop_counters;
  std::vector<Value> array;
  Flow flow;
  Value result;
};

using Items = std::vector<Item*>;

struct Expression {
  std::string text;
  std::function<Value(const Item&)> value;
};

// Runs for all of a group's active items before the next statement runs for any. That is one of
// the orders that OpenCL allows, and the kernels have no races, so all orders agree.
struct Statement {
  std::string text;
  std::function<void(const Items&)> run = [](const Items&) {};
};

Statement sequence(std::vector<Statement> statements);
Statement for_each_item(std::string text, std::function<void(Item&)> action);
Items those(const Items& items, const std::function<bool(const Item&)>& condition);
std::string braced(const std::string& lines);

struct Kernel {
  std::string source;
  Geometry geometry;
  Scalars scalars;
  size_t output_size;
  Statement body;

  // The output, which starts as zeros.
  std::vector<uint8_t> run_on_host(const std::vector<uint8_t>& input) const;
};

}  // namespace trefoil::random
