#pragma once

// The memory through which a kernel and its descendants enqueue. They only append records and
// count references. The runtime reads that while none of them runs.
//
// A queue_t or a clk_event_t is an index into its table plus one.

#include <array>
#include <cstdint>

namespace trefoil::lower {

// The CLK_ codes of OpenCL C.
enum class EnqueueError : int32_t {
  none = 0,
  out_of_resources = -5,
  invalid_argument_size = -51,
  invalid_wait_list = -57,
  no_event_left = -100,
  unspecified = -101,
  invalid_queue = -102,
  invalid_range = -160,
  queue_full = -161,
};

// The start of the memory, which a BlockFacts for each block of the program follows.
struct EnqueueState {
  // Where the other tables start, in bytes.
  uint64_t queues = 0;
  uint64_t events = 0;
  uint64_t free_events = 0;  // A stack of 32-bit indices.
  uint64_t records = 0;

  uint32_t default_queue = 0;
  uint32_t queue_count = 0;
  uint32_t event_count = 0;
  uint32_t free_event_count = 0;
  uint32_t first_unused_event = 0;  // It comes next when the stack is empty.

  // Kernels change only the rest.
  alignas(64) uint64_t record_bytes = 0;
  uint64_t events_taken = 0;
  EnqueueError last_error = EnqueueError::none;
};

struct BlockFacts {
  uint32_t largest_group = 0;
  uint32_t sub_group_size = 0;
  uint32_t free_local_memory = 0;
  uint32_t needs_uniform_groups = 0;
};

struct QueueRoom {
  uint64_t size = 0;
  uint64_t used = 0;  // By the records of commands that have not started.
};

// The values of CL_COMPLETE, CL_SUBMITTED and CL_QUEUED.
enum class EventStatus : int32_t { complete = 0, unset = 2, queued = 3 };

struct EventSlot {
  // Its command has one until it is complete, and so has each that waits for it.
  int32_t references;
  EventStatus status;             // Negative after a failure.
  uint64_t profile_destination;   // Where the times are wanted, or zero.
  std::array<uint64_t, 2> times;  // From its start to its end, and to its completion.
};

// 32-bit words follow with each local size and then each event that it waits for. Last come the
// captures.
struct CommandRecord {
  static constexpr uint32_t marker = UINT32_MAX;
  static constexpr uint32_t alignment = 8;

  uint32_t size;    // With what follows.
  uint32_t parent;  // Its HiddenArguments::launch_number.
  uint32_t queue;
  uint32_t event;  // Zero if there is none.
  uint32_t wait_count;
  uint32_t block;  // Its number, or `marker`, which leaves the rest unset.
  uint32_t local_count;
  uint32_t capture_size;
  uint32_t dimensions;
  std::array<uint32_t, 3> local;  // The first is zero if the runtime is to choose.
  std::array<uint64_t, 3> offset;
  std::array<uint64_t, 3> global;
};

}  // namespace trefoil::lower
