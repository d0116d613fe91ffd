#include "device/vulkan/descriptor_pool.h"

#include <array>

#include "device/failure.h"

namespace trefoil::device::vulkan {

VkDescriptorSet DescriptorPool::take(VkDescriptorSetLayout layout, uint32_t descriptors) {
  // More than any one kernel has.
  constexpr uint32_t room = 256;
  constexpr std::array sizes{VkDescriptorPoolSize{VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, room},
                             VkDescriptorPoolSize{VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER, room},
                             VkDescriptorPoolSize{VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, room},
                             VkDescriptorPoolSize{VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER, room},
                             VkDescriptorPoolSize{VK_DESCRIPTOR_TYPE_SAMPLER, room}};
  constexpr auto lack = "no memory is left for a kernel's images";
  if (descriptors > descriptors_left_) {
    if (pools_in_use_ == pools_.size()) {
      auto pool = device_.make(device_.CreateDescriptorPool, device_.DestroyDescriptorPool,
                               {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                .maxSets = room,
                                .poolSizeCount = sizes.size(),
                                .pPoolSizes = sizes.data()});
      if (!pool) throw AllocationFailure(lack);
      pools_.push_back(std::move(pool));
    }
    ++pools_in_use_;
    descriptors_left_ = room;
  }
  descriptors_left_ -= descriptors;
  const VkDescriptorSetAllocateInfo info{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                         .descriptorPool = pools_[pools_in_use_ - 1].get(),
                                         .descriptorSetCount = 1,
                                         .pSetLayouts = &layout};
  VkDescriptorSet set{};
  if (device_.AllocateDescriptorSets(device_.handle, &info, &set) != VK_SUCCESS) {
    throw AllocationFailure(lack);
  }
  return set;
}

void DescriptorPool::reset() {
  for (; pools_in_use_ > 0; --pools_in_use_) {
    device_.ResetDescriptorPool(device_.handle, pools_[pools_in_use_ - 1].get(), 0);
  }
  descriptors_left_ = 0;
}

}  // namespace trefoil::device::vulkan
