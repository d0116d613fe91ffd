#include "runtime/enqueue/enqueue_setup.h"

#include <algorithm>
#include <cstring>

#include "runtime/launch/range.h"
#include "runtime/objects/error.h"
#include "runtime/program/device_code.h"
#include "runtime/program/kernel.h"

namespace trefoil {
namespace {

lower::BlockFacts facts_of(KernelCode& block, const Device& device) {
  const device::ComputeLimits& limits = block.general_state().limits();
  const uint64_t local_memory = device.limits().local_memory;
  const uint64_t own = block.lowered().local_memory_size;
  require(own <= local_memory, CL_OUT_OF_RESOURCES, "block '", block.info().name, "' needs ", own,
          " bytes of local memory, and the device has ", local_memory);
  return {.largest_group = std::min<uint32_t>(limits.max_threads, device.limits().max_group_size),
          .sub_group_size = limits.preferred_simd_size,
          .free_local_memory = static_cast<uint32_t>(local_memory - own),
          .needs_uniform_groups = !allows_partial_groups(block.info(), device)};
}

}  // namespace

EnqueueSetup::EnqueueSetup(const Kernel& kernel, const Device& device,
                           std::span<std::byte> arguments)
    : context(kernel.context()),
      program(kernel.code(device)->program()),
      kernel_name(kernel.code(device)->info().name) {
  const auto handle_of = [&](const Ref<DeviceQueue>& queue) -> uint32_t {
    if (std::ranges::count(queues, queue) == 0) queues.push_back(queue);
    return std::ranges::find(queues, queue) - queues.begin() + 1;
  };
  if (const Ref<DeviceQueue> queue = DeviceQueue::default_of(*context, device)) {
    default_queue = handle_of(queue);
  }
  for (size_t index = 0; index < kernel.values().size(); ++index) {
    if (!kernel.values()[index].queue) continue;
    const Ref<DeviceQueue> queue = kernel.values()[index].queue.lock();
    require(queue && &queue->device() == &device, CL_INVALID_KERNEL_ARGS, "argument ", index,
            " of kernel '", kernel_name,
            queue ? "' is a queue on another device" : "' has been released");
    const uint64_t handle = handle_of(queue);
    std::memcpy(&arguments[kernel.layout().offsets[index]], &handle, sizeof handle);
  }
  for (const uint32_t number : kernel.code(device)->info().blocks) {
    blocks.resize(number + 1);
    blocks[number] = facts_of(program.block(number), device);
  }
}

}  // namespace trefoil
