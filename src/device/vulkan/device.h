#pragma once

#include <vulkan/vulkan_core.h>

#include <memory>
#include <type_traits>

#include "device/vulkan/features.h"

namespace trefoil::device::vulkan {

template <typename Handle>
using Owned = std::shared_ptr<std::remove_pointer_t<Handle>>;

// A Vulkan device that another has opened, and the calls that kernels and copies need.
struct Device {
  VkDevice handle;
  PFN_vkGetDeviceProcAddr find;
  Features features;
  // Work-groups of up to this many work-items can ask for a size of sub-group.
  uint32_t largest_pinned_group = 0;
  bool has_statistics = false;

#define TREFOIL_VULKAN_CALL(name) \
  PFN_vk##name name = reinterpret_cast<PFN_vk##name>(find(handle, "vk" #name))
  TREFOIL_VULKAN_CALL(AllocateCommandBuffers);
  TREFOIL_VULKAN_CALL(AllocateDescriptorSets);
  TREFOIL_VULKAN_CALL(BeginCommandBuffer);
  TREFOIL_VULKAN_CALL(CmdBindDescriptorSets);
  TREFOIL_VULKAN_CALL(CmdBindPipeline);
  TREFOIL_VULKAN_CALL(CmdCopyBuffer);
  TREFOIL_VULKAN_CALL(CmdDispatch);
  TREFOIL_VULKAN_CALL(CmdPipelineBarrier);
  TREFOIL_VULKAN_CALL(CmdPushConstants);
  TREFOIL_VULKAN_CALL(CreateCommandPool);
  TREFOIL_VULKAN_CALL(CreateComputePipelines);
  TREFOIL_VULKAN_CALL(CreateDescriptorPool);
  TREFOIL_VULKAN_CALL(CreateDescriptorSetLayout);
  TREFOIL_VULKAN_CALL(CreateFence);
  TREFOIL_VULKAN_CALL(CreatePipelineLayout);
  TREFOIL_VULKAN_CALL(CreateShaderModule);
  TREFOIL_VULKAN_CALL(DestroyCommandPool);
  TREFOIL_VULKAN_CALL(DestroyDescriptorPool);
  TREFOIL_VULKAN_CALL(DestroyDescriptorSetLayout);
  TREFOIL_VULKAN_CALL(DestroyFence);
  TREFOIL_VULKAN_CALL(DestroyPipeline);
  TREFOIL_VULKAN_CALL(DestroyPipelineLayout);
  TREFOIL_VULKAN_CALL(DestroyShaderModule);
  TREFOIL_VULKAN_CALL(EndCommandBuffer);
  TREFOIL_VULKAN_CALL(GetPipelineExecutableStatisticsKHR);
  TREFOIL_VULKAN_CALL(ResetDescriptorPool);
  TREFOIL_VULKAN_CALL(ResetFences);
  TREFOIL_VULKAN_CALL(UpdateDescriptorSets);
  TREFOIL_VULKAN_CALL(WaitForFences);
#undef TREFOIL_VULKAN_CALL

  template <typename Handle, typename Destroy>
  Owned<Handle> own(Handle object, Destroy destroy) const {
    return {object, [device = handle, destroy](Handle owned) { destroy(device, owned, nullptr); }};
  }

  // Null if the driver fails.
  template <typename Info, typename Handle, typename Destroy>
  Owned<Handle> make(VkResult (*create)(VkDevice, const Info*, const VkAllocationCallbacks*,
                                        Handle*),
                     Destroy destroy, const std::type_identity_t<Info>& info) const {
    Handle object{};
    return create(handle, &info, nullptr, &object) == VK_SUCCESS ? own(object, destroy) : nullptr;
  }
};

}  // namespace trefoil::device::vulkan
