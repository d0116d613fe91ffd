#pragma once

#include <span>
#include <vector>

#include "device/vulkan/device.h"
#include "device/vulkan/pushed_arguments.h"
#include "device/vulkan/spirv.h"

namespace trefoil::device::vulkan {

VkDescriptorType type_of(const Descriptor& descriptor);

// One variant of a kernel, as the Vulkan driver has compiled it.
class Pipeline {
 public:
  // The shader is as write_spirv() wants it. Throws CodeFailure.
  Pipeline(const Device& device, nir_shader* shader, PushedArguments arguments);

  const PushedArguments& arguments() const { return arguments_; }
  const std::vector<Descriptor>& descriptors() const { return descriptors_; }
  // Null if there are no descriptors.
  VkDescriptorSetLayout set_layout() const { return set_layout_.get(); }
  VkPipelineLayout layout() const { return layout_.get(); }
  VkPipeline handle() const { return pipeline_.get(); }

 private:
  void make_layouts(const Device& device);

  PushedArguments arguments_;
  std::vector<Descriptor> descriptors_;
  Owned<VkDescriptorSetLayout> set_layout_;
  Owned<VkPipelineLayout> layout_;
  Owned<VkPipeline> pipeline_;
};

}  // namespace trefoil::device::vulkan
