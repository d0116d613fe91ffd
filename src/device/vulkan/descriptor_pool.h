#pragma once

#include <vector>

#include "device/vulkan/device.h"

namespace trefoil::device::vulkan {

// The descriptor sets of one command buffer. It grows as needed.
class DescriptorPool {
 public:
  explicit DescriptorPool(const Device& device) : device_(device) {}

  // Throws AllocationFailure.
  VkDescriptorSet take(VkDescriptorSetLayout layout, uint32_t descriptors);
  // The device must be done with all sets.
  void reset();

 private:
  const Device& device_;
  std::vector<Owned<VkDescriptorPool>> pools_;
  size_t pools_in_use_ = 0;
  uint32_t descriptors_left_ = 0;  // In the last of those.
};

}  // namespace trefoil::device::vulkan
