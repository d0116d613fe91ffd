#pragma once

#include <array>
#include <map>
#include <span>
#include <vector>

#include "device/launch.h"
#include "device/planned_launch.h"
#include "device/vulkan/descriptor_pool.h"
#include "device/vulkan/kernel.h"
#include "pipe/p_state.h"

namespace trefoil::device {

// The part of a zink context that compiles, binds and starts kernels, in place of zink's own. That
// is made for OpenGL: see docs/gpu-drivers.md.
class ZinkKernels {
 public:
  // The context owns the result.
  static void attach(pipe_context* context, const vulkan::Device& device);
  static ZinkKernels& of(pipe_context* context);

  // With all of it bound. Throws Failure and CodeFailure.
  void launch(const Launch& launch);
  // Null if it has descriptors or a block of arguments, which last for only one batch.
  PlannedLaunch::Start plan(const Launch& launch);

 private:
  using Pushed = std::array<std::byte, vulkan::PushedArguments::most_bytes>;
  struct BatchDescriptors {
    vulkan::DescriptorPool pool;
    unsigned turn;
  };

  ZinkKernels(pipe_context* context, const vulkan::Device& device);

  void take_over_states();
  void take_over_bindings();
  void place_barrier();
  Pushed arguments_for(const vulkan::Pipeline& pipeline, const Launch& launch);
  void start(const vulkan::Kernel::Dispatch& dispatch, const Pushed& pushed);
  void bind_descriptors(const vulkan::Pipeline& pipeline);

  pipe_context* context_;
  void (*destroy_context_)(pipe_context*);
  vulkan::Device device_;
  std::map<VkCommandBuffer, BatchDescriptors> descriptors_;

  // The caller keeps these until it has launched.
  vulkan::Kernel* kernel_ = nullptr;
  std::vector<pipe_sampler_view*> textures_;
  std::vector<pipe_image_view> images_;
  std::vector<void*> samplers_;
};

}  // namespace trefoil::device
