#include "device/gallium/drivers/zink_kernels.h"

#include <array>
#include <cstring>
#include <memory>
#include <utility>

#include "device/failure.h"
#include "device/gallium/drivers/zink_internals.h"
#include "pipe/p_context.h"
#include "util/u_inlines.h"
#include "util/u_upload_mgr.h"

namespace trefoil::device {

// That pointer is for Gallium's software drawing, which zink does not use.
ZinkKernels& ZinkKernels::of(pipe_context* context) {
  return *static_cast<ZinkKernels*>(context->draw);
}

void ZinkKernels::attach(pipe_context* context, const vulkan::Device& device) {
  context->draw = new ZinkKernels(context, device);
}

ZinkKernels::ZinkKernels(pipe_context* context, const vulkan::Device& device)
    : context_(context), destroy_context_(context->destroy), device_(device) {
  trefoil_adapt_zink_context(context);
  context->destroy = [](pipe_context* ending) {
    // zink waits for the device, and only then may the pools go.
    const std::unique_ptr<ZinkKernels> kernels(&of(ending));
    kernels->destroy_context_(ending);
  };
  context->memory_barrier = [](pipe_context* own, unsigned) { of(own).place_barrier(); };
  take_over_states();
  take_over_bindings();
}

void ZinkKernels::take_over_states() {
  context_->create_compute_state = [](pipe_context* own, const pipe_compute_state* state) -> void* {
    return new vulkan::Kernel(of(own).device_,
                              static_cast<nir_shader*>(const_cast<void*>(state->prog)));
  };
  context_->delete_compute_state = [](pipe_context*, void* state) {
    delete static_cast<vulkan::Kernel*>(state);
  };
  context_->bind_compute_state = [](pipe_context* own, void* state) {
    of(own).kernel_ = static_cast<vulkan::Kernel*>(state);
  };
  context_->get_compute_state_info = [](pipe_context* own, void* state,
                                        pipe_compute_state_object_info* info) {
    const vulkan::Features& features = of(own).device_.features;
    *info = {.max_threads = features.largest_group,
             .preferred_simd_size = features.sub_group_size,
             .simd_sizes = features.sub_group_size,
             .private_memory = static_cast<vulkan::Kernel*>(state)->private_bytes()};
  };
}

// The context never draws, so every stage is that of kernels.
void ZinkKernels::take_over_bindings() {
  context_->set_constant_buffer = [](pipe_context*, pipe_shader_type, uint, bool,
                                     const pipe_constant_buffer*) {};
  context_->set_global_binding = [](pipe_context* own, unsigned, unsigned count,
                                    pipe_resource** buffers, uint32_t** pointers) {
    for (unsigned index = 0; buffers && index < count; ++index) {
      uint64_t address = 0;
      std::memcpy(&address, pointers[index], sizeof address);
      address += trefoil_zink_use_buffer(own, buffers[index]);
      std::memcpy(pointers[index], &address, sizeof address);
    }
  };
  context_->set_sampler_views = [](pipe_context* own, pipe_shader_type, unsigned, unsigned count,
                                   unsigned, bool, pipe_sampler_view** views) {
    of(own).textures_.assign(views, views + count);
  };
  context_->set_shader_images = [](pipe_context* own, pipe_shader_type, unsigned, unsigned count,
                                   unsigned, const pipe_image_view* views) {
    of(own).images_.assign(views, views + count);
  };
  context_->bind_sampler_states = [](pipe_context* own, pipe_shader_type, unsigned, unsigned count,
                                     void** samplers) {
    of(own).samplers_.assign(samplers, samplers + count);
  };
}

// Naming all stages would take twice as long.
void ZinkKernels::place_barrier() {
  constexpr VkPipelineStageFlags stages =
      VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT;
  constexpr VkAccessFlags writes = VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT;
  constexpr VkMemoryBarrier barrier{
      .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
      .srcAccessMask = writes,
      .dstAccessMask = writes | VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_TRANSFER_READ_BIT};
  device_.CmdPipelineBarrier(trefoil_zink_record(context_).commands, stages, stages, 0, 1, &barrier,
                             0, nullptr, 0, nullptr);
}

ZinkKernels::Pushed ZinkKernels::arguments_for(const vulkan::Pipeline& pipeline,
                                               const Launch& launch) {
  const vulkan::PushedArguments& arguments = pipeline.arguments();
  Pushed pushed{};
  if (arguments.size() == 0) return pushed;
  const std::span<const std::byte> block = launch.arguments;
  vulkan::LaunchValues values{.range = vulkan::range_of(launch)};
  if (arguments.needs_block()) {
    constexpr unsigned alignment = 256;
    unsigned offset = 0;
    pipe_resource* copy = nullptr;
    u_upload_data(context_->const_uploader, 0, block.size(), alignment, block.data(), &offset,
                  &copy);
    if (!copy) throw AllocationFailure("no memory is left for a kernel's arguments");
    values.block_address = trefoil_zink_use_buffer(context_, copy) + offset;
    pipe_resource_reference(&copy, nullptr);
  }
  arguments.fill(pushed, block, values);
  return pushed;
}

void ZinkKernels::bind_descriptors(const vulkan::Pipeline& pipeline) {
  const std::vector<vulkan::Descriptor>& descriptors = pipeline.descriptors();
  if (descriptors.empty()) return;
  const trefoil_zink_batch batch = trefoil_zink_record(context_);
  auto& [pool, turn] =
      descriptors_
          .try_emplace(batch.commands,
                       BatchDescriptors{vulkan::DescriptorPool(device_), batch.turn})
          .first->second;
  if (std::exchange(turn, batch.turn) != batch.turn) pool.reset();
  VkDescriptorSet set = pool.take(pipeline.set_layout(), descriptors.size());

  for (uint32_t binding = 0; binding < descriptors.size(); ++binding) {
    using Type = vulkan::Descriptor::Type;
    const auto [type, slot] = descriptors[binding];
    VkDescriptorImageInfo image{.imageLayout = VK_IMAGE_LAYOUT_GENERAL};
    trefoil_zink_view view{};
    if (type == Type::sampler) {
      image.sampler = trefoil_zink_sampler(samplers_.at(slot));
    } else if (type == Type::texture || type == Type::buffer_texture) {
      view = trefoil_zink_use_texture(context_, textures_.at(slot));
    } else {
      view = trefoil_zink_use_image(context_, &images_.at(slot));
    }
    image.imageView = view.image;
    if (!image.sampler && !view.image && !view.buffer) {
      throw Failure("the driver could not make a view of an image");
    }
    const VkWriteDescriptorSet write{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                     .dstSet = set,
                                     .dstBinding = binding,
                                     .descriptorCount = 1,
                                     .descriptorType = type_of(descriptors[binding]),
                                     .pImageInfo = &image,
                                     .pTexelBufferView = &view.buffer};
    device_.UpdateDescriptorSets(device_.handle, 1, &write, 0, nullptr);
  }
  device_.CmdBindDescriptorSets(batch.commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline.layout(),
                                0, 1, &set, 0, nullptr);
}

void ZinkKernels::start(const vulkan::Kernel::Dispatch& dispatch, const Pushed& pushed) {
  const auto& [pipeline, grid] = dispatch;
  VkCommandBuffer commands = trefoil_zink_record(context_).commands;
  if (const uint32_t size = pipeline.arguments().size()) {
    device_.CmdPushConstants(commands, pipeline.layout(), VK_SHADER_STAGE_COMPUTE_BIT, 0, size,
                             pushed.data());
  }
  device_.CmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline.handle());
  device_.CmdDispatch(commands, grid[0], grid[1], grid[2]);
}

void ZinkKernels::launch(const Launch& launch) {
  const vulkan::Kernel::Dispatch dispatch = kernel_->prepare(launch);
  bind_descriptors(dispatch.pipeline);
  start(dispatch, arguments_for(dispatch.pipeline, launch));
}

PlannedLaunch::Start ZinkKernels::plan(const Launch& launch) {
  const vulkan::Kernel::Dispatch dispatch = kernel_->prepare(launch);
  const vulkan::Pipeline& pipeline = dispatch.pipeline;
  if (!pipeline.descriptors().empty() || pipeline.arguments().needs_block()) return nullptr;
  std::vector<pipe_resource*> buffers;
  for (const GlobalBinding& global : launch.globals) {
    if (global.address.resource) buffers.push_back(global.address.resource->pipe());
  }
  return [this, dispatch, buffers, pushed = arguments_for(pipeline, launch)](unsigned) {
    for (pipe_resource* buffer : buffers) trefoil_zink_use_buffer(context_, buffer);
    start(dispatch, pushed);
    return std::chrono::nanoseconds{};
  };
}

}  // namespace trefoil::device
