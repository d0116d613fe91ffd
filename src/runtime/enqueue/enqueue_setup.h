#pragma once

#include <span>
#include <vector>

#include "lower/enqueue_state.h"
#include "runtime/enqueue/device_queue.h"

namespace trefoil {

class DeviceCode;
class Kernel;

// What a launch and its descendants have to enqueue with, as of when the host enqueued it.
struct EnqueueSetup {
  // Puts the handles of the kernel's queues into `arguments`, and lowers its blocks.
  EnqueueSetup(const Kernel& kernel, const Device& device, std::span<std::byte> arguments);

  Ref<Context> context;
  DeviceCode& program;  // The launch keeps it.
  const std::string& kernel_name;
  std::vector<Ref<DeviceQueue>> queues;  // In the order of their handles.
  uint32_t default_queue = 0;
  std::vector<lower::BlockFacts> blocks;  // By number, up to the last that it can reach.
};

}  // namespace trefoil
