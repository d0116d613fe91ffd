#pragma once

#include <CL/cl.h>

#include <cstddef>
#include <functional>
#include <optional>
#include <random>
#include <span>
#include <string>
#include <type_traits>
#include <variant>
#include <vector>

namespace trefoil::bench {

using Bytes = std::vector<std::byte>;

template <typename T>
Bytes to_bytes(std::span<const T> values) {
  const auto bytes = std::as_bytes(values);
  return {bytes.begin(), bytes.end()};
}

// A two-dimensional image with four channels.
struct ImageShape {
  cl_channel_type type;
  size_t width;
  size_t height;
};

struct Memory {
  Bytes initial;
  cl_mem_flags access;
  std::optional<ImageShape> image;
};

struct MemoryIndex {
  size_t value;
};

struct LocalMemory {
  size_t size;
};

using Argument =
    std::variant<MemoryIndex, LocalMemory, cl_int, cl_uint, cl_ulong, cl_float, cl_double>;

// Sizes by dimension.
using Range = std::vector<int>;

struct Launch {
  Range global;
  Range local;  // Empty leaves the choice to the driver.
  std::vector<Argument> arguments;
};

struct Expectation {
  MemoryIndex memory;
  // Describes the first wrong element, or returns nothing.
  std::function<std::optional<std::string>(const Bytes&)> find_fault;
};

// All that one row of the benchmark needs, as plain data that is the same for every driver.
struct Workload {
  std::vector<Memory> memories;
  std::vector<Launch> launches;  // One run, of the kernel that has the row's name.
  std::vector<Expectation> expectations;

  template <typename T>
  MemoryIndex input(const std::vector<T>& values, std::optional<ImageShape> image = {}) {
    memories.push_back({to_bytes<T>(values), CL_MEM_READ_ONLY, image});
    return {memories.size() - 1};
  }

  template <typename T>
  MemoryIndex scratch(const std::vector<T>& initial) {
    memories.push_back({to_bytes<T>(initial), CL_MEM_READ_WRITE, {}});
    return {memories.size() - 1};
  }

  // Memory that one run turns from `initial` to `expected`. An integer may be off by `tolerance`,
  // and a floating-point number by that much times the larger of 1 and its size.
  template <typename T>
  MemoryIndex updated(const std::vector<T>& initial, std::vector<T> expected,
                      double tolerance = 0) {
    const MemoryIndex index = scratch(initial);
    expectations.push_back({index, [expected = std::move(expected), tolerance](const Bytes& got) {
                              return compare(expected, got, tolerance);
                            }});
    return index;
  }

  // The same for memory that starts as zeros.
  template <typename T>
  MemoryIndex output(std::vector<T> expected, double tolerance = 0,
                     std::optional<ImageShape> image = {}) {
    const std::vector<T> zeros(expected.size());
    const MemoryIndex index = updated(zeros, std::move(expected), tolerance);
    memories.back().image = image;
    return index;
  }

  // Rounds `size` up to whole work-groups, as applications do.
  void launch(Range size, const Range& local, std::vector<Argument> arguments);

 private:
  template <typename T>
  static std::optional<std::string> compare(const std::vector<T>& expected, const Bytes& got,
                                            double tolerance);
};

// Turns a workload's usual sizes into those of this run.
class Scale {
 public:
  explicit Scale(double factor) : factor_(factor) {}

  int count(int usual) const { return scaled(usual, 1); }
  int side(int usual) const { return scaled(usual, 2); }  // Where work grows with the square.
  int edge(int usual) const { return scaled(usual, 3); }  // Where work grows with the cube.

 private:
  int scaled(int usual, int dimensions) const;

  double factor_;
};

// Input data: the same in every run.
class Random {
 public:
  template <typename T>
  std::vector<T> reals(size_t count, T low, T high) {
    std::vector<T> values(count);
    for (T& value : values) value = low + (high - low) * static_cast<T>(engine_() * 0x1p-32);
    return values;
  }

  // From zero to below `limit`.
  template <typename T>
  std::vector<T> whole(size_t count, uint64_t limit) {
    std::vector<T> values(count);
    for (T& value : values) value = static_cast<T>(engine_() * limit >> 32);
    return values;
  }

  // With every bit at random.
  std::vector<cl_ulong> wide(size_t count) {
    std::vector<cl_ulong> values = whole<cl_ulong>(count, 1ull << 32);
    for (cl_ulong& value : values) value = value << 32 | engine_();
    return values;
  }

 private:
  std::linear_congruential_engine<uint32_t, 1664525, 1013904223, 0> engine_;
};

struct Recipe {
  const char* name;  // Of the row, the kernel and its file.
  Workload (*make)(Scale, Random&);
};

std::vector<Recipe> streaming_recipes();
std::vector<Recipe> filter_recipes();
std::vector<Recipe> matrix_recipes();
std::vector<Recipe> cooperative_recipes();
std::vector<Recipe> integer_recipes();
std::vector<Recipe> math_recipes();

std::vector<Recipe> accumulator_recipes();
std::vector<Recipe> vector_recipes();
std::vector<Recipe> divergent_recipes();
std::vector<Recipe> modular_recipes();
std::vector<Recipe> physics_recipes();
std::vector<Recipe> cipher_recipes();
std::vector<Recipe> stepping_recipes();
std::vector<Recipe> control_recipes();

std::vector<Recipe> unseen_float_recipes();
std::vector<Recipe> unseen_integer_recipes();

// The smallest workload there is: the saxpy kernel on one element.
Workload single_saxpy();
// A thousand launches of the chain_step kernel, each on 256 results of the one before.
Workload chain_of_launches();

const std::string& kernel_source(const std::string& name);

}  // namespace trefoil::bench
