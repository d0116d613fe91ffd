#include "device/vulkan/pipeline.h"

#include <cstdio>
#include <string>

#include "compiler/nir/nir.h"
#include "util/code_failure.h"
#include "util/concat.h"
#include "util/settings.h"

namespace trefoil::device::vulkan {
namespace {

template <typename Object>
Object checked(Object object) {
  if (!object) throw CodeFailure("the Vulkan driver could not compile the kernel");
  return object;
}

void print_statistics(const Device& device, VkPipeline pipeline, const char* kernel) {
  const VkPipelineExecutableInfoKHR executable{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INFO_KHR, .pipeline = pipeline};
  uint32_t count = 0;
  device.GetPipelineExecutableStatisticsKHR(device.handle, &executable, &count, nullptr);
  std::vector<VkPipelineExecutableStatisticKHR> statistics(
      count, {.sType = VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_STATISTIC_KHR});
  device.GetPipelineExecutableStatisticsKHR(device.handle, &executable, &count, statistics.data());
  std::string line = concat("trefoil: kernel '", kernel, "'");
  for (const VkPipelineExecutableStatisticKHR& statistic : statistics) {
    if (statistic.format == VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_UINT64_KHR) {
      line += concat("; ", statistic.name, ": ", statistic.value.u64);
    }
  }
  std::fprintf(stderr, "%s\n", line.c_str());
}

}  // namespace

VkDescriptorType type_of(const Descriptor& descriptor) {
  switch (descriptor.type) {
    case Descriptor::Type::texture: return VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE;
    case Descriptor::Type::buffer_texture: return VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER;
    case Descriptor::Type::image: return VK_DESCRIPTOR_TYPE_STORAGE_IMAGE;
    case Descriptor::Type::buffer_image: return VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER;
    default: return VK_DESCRIPTOR_TYPE_SAMPLER;
  }
}

void Pipeline::make_layouts(const Device& device) {
  std::vector<VkDescriptorSetLayoutBinding> bindings;
  for (const Descriptor& descriptor : descriptors_) {
    bindings.push_back(
        {uint32_t(bindings.size()), type_of(descriptor), 1, VK_SHADER_STAGE_COMPUTE_BIT});
  }
  if (!bindings.empty()) {
    set_layout_ =
        checked(device.make(device.CreateDescriptorSetLayout, device.DestroyDescriptorSetLayout,
                            {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                             .bindingCount = uint32_t(bindings.size()),
                             .pBindings = bindings.data()}));
  }
  VkDescriptorSetLayout set = set_layout_.get();
  const VkPushConstantRange pushed{VK_SHADER_STAGE_COMPUTE_BIT, 0, arguments_.size()};
  layout_ = checked(device.make(device.CreatePipelineLayout, device.DestroyPipelineLayout,
                                {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                 .setLayoutCount = set != nullptr,
                                 .pSetLayouts = &set,
                                 .pushConstantRangeCount = pushed.size != 0,
                                 .pPushConstantRanges = &pushed}));
}

Pipeline::Pipeline(const Device& device, nir_shader* shader, PushedArguments arguments)
    : arguments_(std::move(arguments)) {
  Spirv spirv = write_spirv(shader, device.features);
  descriptors_ = std::move(spirv.descriptors);
  make_layouts(device);
  const auto module = checked(device.make(device.CreateShaderModule, device.DestroyShaderModule,
                                          {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                           .codeSize = spirv.words.size() * sizeof(uint32_t),
                                           .pCode = spirv.words.data()}));

  const auto& size = shader->info.workgroup_size;
  const bool pins =
      spirv.uses_sub_groups && uint32_t(size[0] * size[1] * size[2]) <= device.largest_pinned_group;
  const VkPipelineShaderStageRequiredSubgroupSizeCreateInfo pinned{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO,
      .requiredSubgroupSize = device.features.sub_group_size};
  const bool reports = settings().debug.perf && device.has_statistics;
  const VkComputePipelineCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .flags = reports ? uint32_t{VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR} : 0,
      .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                .pNext = pins ? &pinned : nullptr,
                .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                .module = module.get(),
                .pName = "main"},
      .layout = layout_.get()};
  VkPipeline pipeline{};
  checked(device.CreateComputePipelines(device.handle, nullptr, 1, &info, nullptr, &pipeline) ==
          VK_SUCCESS);
  pipeline_ = device.own(pipeline, device.DestroyPipeline);
  if (reports) print_statistics(device, pipeline, shader->info.name);
}

}  // namespace trefoil::device::vulkan
