#include "device/gallium/drivers/zink_copy_queue.h"

#include <utility>

#include "device/failure.h"
#include "device/gallium/drivers/zink_internals.h"

namespace trefoil::device {
namespace {

void check(VkResult result) {
  if (result == VK_ERROR_DEVICE_LOST) throw Failure("the device was lost");
  if (result != VK_SUCCESS) throw AllocationFailure("no memory is left for a transfer");
}

}  // namespace

ZinkCopyQueue::ZinkCopyQueue(pipe_screen* screen, const vulkan::Device& device, unsigned queue)
    : screen_(screen),
      device_(device),
      queue_(queue),
      pool_(device.make(device.CreateCommandPool, device.DestroyCommandPool,
                        {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                         .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                         .queueFamilyIndex = trefoil_zink_transfer_family(screen)})) {
  for (Slot& slot : slots_) {
    slot.fence = device.make(device.CreateFence, device.DestroyFence,
                             {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO});
    check(pool_ && slot.fence ? VK_SUCCESS : VK_ERROR_OUT_OF_HOST_MEMORY);
    const VkCommandBufferAllocateInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                           .commandPool = pool_.get(),
                                           .commandBufferCount = 1};
    check(device.AllocateCommandBuffers(device.handle, &info, &slot.commands));
  }
}

ZinkCopyQueue::~ZinkCopyQueue() {
  for (Slot& slot : slots_) finish(slot);
}

void ZinkCopyQueue::start(unsigned slot, Address to, Address from, uint64_t size) {
  Slot& used = slots_.at(slot);
  constexpr VkCommandBufferBeginInfo begin{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                           .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
  check(device_.BeginCommandBuffer(used.commands, &begin));
  const VkBufferCopy region{from.offset, to.offset, size};
  device_.CmdCopyBuffer(used.commands, trefoil_zink_buffer(from.resource->pipe()),
                        trefoil_zink_buffer(to.resource->pipe()), 1, &region);
  // A fence orders it with the device's later work, but does not show its bytes to the host.
  constexpr VkMemoryBarrier barrier{.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                                    .srcAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
                                    .dstAccessMask = VK_ACCESS_HOST_READ_BIT};
  device_.CmdPipelineBarrier(used.commands, VK_PIPELINE_STAGE_TRANSFER_BIT,
                             VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &barrier, 0, nullptr, 0, nullptr);
  check(device_.EndCommandBuffer(used.commands));
  VkFence fence = used.fence.get();
  check(device_.ResetFences(device_.handle, 1, &fence));
  check(trefoil_zink_submit_transfer(screen_, queue_, used.commands, fence));
  used.is_busy = true;
}

VkResult ZinkCopyQueue::finish(Slot& slot) const {
  if (!std::exchange(slot.is_busy, false)) return VK_SUCCESS;
  VkFence fence = slot.fence.get();
  return device_.WaitForFences(device_.handle, 1, &fence, VK_TRUE, UINT64_MAX);
}

void ZinkCopyQueue::wait(unsigned slot) { check(finish(slots_.at(slot))); }

}  // namespace trefoil::device
