#pragma once

// lanepipe, a compute-only Gallium driver for CPUs. This is its one public header.
//
// Memory. Kernels use the process's address space: a global or constant pointer is a host address
// and needs no binding. Every resource is linear host memory.
//
// Launches. launch_grid() returns when the work is done, and the calling thread takes part. One
// compute state may be used by several contexts at once. Machine code is made at the first launch
// with each block size. A launch that fails (no memory, no code) is reported once by
// get_device_reset_status().
//
// NIR. Memory access must be explicit: global and constant by 64-bit address, shared and scratch
// by 32-bit offset, arguments by load_ubo from block 0. Images, textures and samplers are given by
// index. Functions may remain as calls unless they hold a control barrier. finalize_nir() does the
// remaining lowering, sub-group operations included.

#include <chrono>
#include <cstdint>
#include <functional>

struct pipe_context;
struct pipe_screen;

namespace trefoil::lanepipe {

pipe_screen* create_screen();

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
};

// For the context's next launches.
void set_memory_facts(pipe_context* context, const MemoryFacts& facts);

// Caps the threads, itself included, that the calling thread's launches and run_parallel() use from
// now on. Zero lifts the cap.
void limit_threads(unsigned count);

// How long the calling thread's launches have waited for machine code since it last asked.
// Applications tune themselves by a launch's profiled time, which must not include that.
std::chrono::nanoseconds take_compile_time();

// Calls `work(begin, end)` over [0, count) on the driver's threads, and on the caller's.
void run_parallel(uint64_t count, const std::function<void(uint64_t, uint64_t)>& work);

}  // namespace trefoil::lanepipe
