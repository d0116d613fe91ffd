#pragma once

#include <array>

#include "device/gallium/copy_queue.h"
#include "device/vulkan/device.h"

struct pipe_screen;

namespace trefoil::device {

// On one of Vulkan's transfer queues, or with none on the queue of the kernels.
class ZinkCopyQueue final : public CopyQueue {
 public:
  ZinkCopyQueue(pipe_screen* screen, const vulkan::Device& device, unsigned queue);
  ZinkCopyQueue(const ZinkCopyQueue&) = delete;
  ZinkCopyQueue& operator=(const ZinkCopyQueue&) = delete;
  ~ZinkCopyQueue() override;

  void start(unsigned slot, Address to, Address from, uint64_t size) override;
  void wait(unsigned slot) override;

 private:
  struct Slot {
    VkCommandBuffer commands = VK_NULL_HANDLE;
    vulkan::Owned<VkFence> fence;
    bool is_busy = false;
  };

  VkResult finish(Slot& slot) const;

  pipe_screen* screen_;
  vulkan::Device device_;
  unsigned queue_;
  vulkan::Owned<VkCommandPool> pool_;
  std::array<Slot, slots> slots_;
};

}  // namespace trefoil::device
