#pragma once

// What the driver and the generated code agree on.

#include <array>
#include <cstddef>
#include <cstdint>

namespace trefoil::lanepipe {

constexpr unsigned max_block_items = 1024;
// A kernel may require any power of two between these.
constexpr unsigned min_subgroup_size = 4;
constexpr unsigned max_subgroup_size = 64;
constexpr unsigned max_shared_bytes = 256 << 10;
constexpr unsigned max_textures = 128;
constexpr unsigned max_images = 64;
constexpr unsigned max_samplers = 32;

// Inactive lanes may touch this much on both sides of shared memory, so those accesses need no
// mask.
constexpr unsigned shared_margin = 8 << 10;

struct ImageDescriptor {
  std::byte* address;
  uint64_t slice_pitch;
  uint32_t row_pitch;
  std::array<uint32_t, 3> size;  // Width, height, and depth or layers.
};

// An atomic sum that a thread has yet to make. Its place in the table follows from the address.
struct PartialSum {
  uint32_t* address;
  uint32_t sum;
};

constexpr unsigned partial_sum_count = 1024;

class Patience;
class RefilledRun;

// One thread's view of a launch. Generated code only reads it.
struct Frame {
  const std::byte* arguments;
  const ImageDescriptor* images;  // The kernel's textures, then its images.
  const uint32_t* bytes_ahead;    // As in MemoryFacts.
  std::byte* shared;
  std::byte* scratch;  // Private memory, interleaved by lane.
  std::byte* carried;  // The values that live across barriers.
  PartialSum* partial_sums;
  std::array<uint32_t, 3> block;
  std::array<uint32_t, 3> grid;
  std::array<uint32_t, 3> group;  // Only for code that runs a work-group at a time.
  // Only for code that waits: Patience::lasts(), and its object.
  bool (*patience_lasts)(Patience* patience, uint32_t gang, uint32_t tries);
  Patience* patience;
  // Only for code that refills its lanes: RefilledRun::lengthen(), and its object.
  uint32_t (*lengthen_run)(RefilledRun* run, uint32_t wanted);
  RefilledRun* run;
  uint64_t (*read_clock)();
  // Only for audited code. Reports the claim and ends the process, unless `lanes` has no bit set.
  void (*refute)(const char* claim, uint64_t lanes);
};

// Flat code runs the work-items from `x` on, a gang at a time, and returns the first that it did
// not run. Code that refills its lanes runs them all, and as many more as lengthen_run() gives it.
// Code for work-groups runs the group in the frame and ignores the other parameters.
using Entry = uint64_t (*)(const Frame* frame, uint64_t x, uint64_t x_end, uint64_t y, uint64_t z);

constexpr const char* entry_name = "kernel";

}  // namespace trefoil::lanepipe
