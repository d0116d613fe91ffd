#pragma once

// The host's model of a launch, which shares nothing with the driver.

#include <array>
#include <set>
#include <vector>

#include "random/layout.h"

namespace trefoil::random {

inline constexpr int variable_count = 6;
inline constexpr int uniform_variable_count = 2;   // The first ones: equal across a work-group.
inline constexpr int digest = variable_count - 1;  // A uint that is mixed into, and never replaced.
inline constexpr int counter_count = 4;

// `in` points this far into the input, so that an index may be any short or ushort.
inline constexpr size_t input_origin = 8 << 15;
const Bytes& input();

struct Geometry {
  std::vector<size_t> global, local, offset;

  int total() const;
  int group_size() const;
  int group_count() const { return total() / group_size(); }
};

// Where the model keeps an object. Private and local ones are in a work-group's `scratch`.
struct Object {
  enum class Home { input, output, scratch };

  Home home;
  Space space;
  size_t offset, size;
  bool for_each_item;
};

// An address is an object's number and an offset within it, so it is moved by plain addition.
inline Value address_of_object(size_t number) { return Value{number} << 32; }
inline size_t object_of(Value address) { return address >> 32; }

// What all work-groups share.
struct Machine {
  const std::vector<Object>& objects;
  Bytes output;
  std::set<int> undefined_parts;
};

struct Group {
  Machine& machine;
  int index;
  Bytes scratch;
  std::vector<Value> tile;
  std::array<uint32_t, counter_count> counters;
};

// An item that is `seeking` passes over statements until it comes to its label.
enum class Flow { running, broke, continued, returned, seeking };

struct Item {
  Group* group;
  std::array<Value, 3> global_id, local_id, group_id;
  int id;    // Within the launch, from zero.
  int lane;  // Within the group.
  std::array<Value, variable_count> variables;
  std::vector<int> loop_counters;
  Flow flow;
  int label;
  Bytes result;

  void seek(int target);
  void mix(Value value);

  // These throw Undefined for an access that leaves its object.
  Value load(Type type, Value address) const;
  Value load_address(Value address) const;
  Bytes read(Value address, size_t size) const;
  void store(Type type, Value address, Value value);
  void store_address(Value address, Value value);
  void write(Value address, const Bytes& bytes);
  void forget(Value address, size_t size);
};

using Items = std::vector<Item*>;

Item make_item(const Geometry& geometry, Group& group, int lane);

}  // namespace trefoil::random
