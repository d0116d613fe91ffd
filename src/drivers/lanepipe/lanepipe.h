#pragma once

// lanepipe, a compute-only Gallium driver for CPUs. This and inspect.h are its public headers.
//
// Memory. Kernels use the process's address space: a global or constant pointer is a host address
// and needs no binding. Every resource is linear host memory.
//
// Launches. launch() takes the place of launch_grid(), which can be told too little and cannot
// fail. One compute state may be used by several contexts at once.
//
// NIR. Memory access must be explicit: global and constant by 64-bit address, shared and scratch
// by 32-bit offset, arguments by load_ubo from block 0. Images, textures and samplers are given by
// index. Functions may remain as calls unless they hold a control barrier. finalize_nir() does the
// remaining lowering, sub-group operations included.

#include <array>
#include <chrono>
#include <cstdint>
#include <functional>

#include "util/code_failure.h"

struct pipe_context;
struct pipe_grid_info;
struct pipe_screen;

namespace trefoil::lanepipe {

pipe_screen* create_screen();

// Of the vector registers that it uses.
uint32_t vector_bytes();
// Then NIR's frsq is within 2 ulp, and its ldexp is exact.
bool uses_avx512();

// What the caller knows of the global memory that a launch can reach.
struct MemoryFacts {
  // Below 4 GiB this proves that a 32-bit index cannot wrap between neighbouring work-items.
  uint64_t largest_object = UINT64_MAX;
  uint64_t total_bytes = 0;
  // Bit n is set if the argument at byte 8n points to a buffer that overlaps no other argument's.
  uint64_t separate_arguments = 0;
  // Bit n is set if that argument points into an object that `largest_object` accounts for. Any
  // other pointer, such as one that the kernel loads, may lead to an object of any size.
  uint64_t bound_arguments = 0;
  // For each such argument, bytes from it on that are sure to be readable.
  std::array<uint32_t, 64> bytes_ahead{};
};

// Runs the bound compute state, on the calling thread and others up to `most_threads` in all; zero
// stands for every core. Machine code is made first, for the facts of this launch, and the result
// is how long that took. Throws a CodeFailure, before anything has run, if it cannot be made.
std::chrono::nanoseconds launch(pipe_context* context, const pipe_grid_info& grid,
                                const MemoryFacts& memory, unsigned most_threads);

// Only makes that code.
void prepare(pipe_context* context, const pipe_grid_info& grid, const MemoryFacts& memory);

// The result does what launch() would now, with copies of the bindings and of that many bytes of
// arguments. It needs no context, and any threads may call it at once. The grid is not empty.
using Start = std::function<std::chrono::nanoseconds(unsigned most_threads)>;
Start plan(pipe_context* context, const pipe_grid_info& grid, const MemoryFacts& memory,
           size_t argument_bytes);

}  // namespace trefoil::lanepipe
