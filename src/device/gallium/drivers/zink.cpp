#include <algorithm>

#include "device/gallium/driver.h"
#include "device/gallium/drivers/mesa_drivers.h"
#include "device/gallium/drivers/zink_copy_queue.h"
#include "device/gallium/drivers/zink_internals.h"
#include "device/gallium/drivers/zink_kernels.h"
#include "device/mirrored_buffer.h"
#include "device/vulkan/passes/passes.h"
#include "pipe/p_context.h"
#include "pipe/p_screen.h"
#include "pipe/p_state.h"
#include "util/background_job.h"
#include "util/helper_process.h"
#include "util/hex.h"

namespace trefoil::device {
namespace {

unsigned float_sizes(VkBool32 half, VkBool32 single, VkBool32 twice) {
  return (half ? 16 : 0) | (single ? 32 : 0) | (twice ? 64 : 0);
}

// Those of `sizes` that can have a mode whatever the others have.
unsigned independent(unsigned sizes, VkShaderFloatControlsIndependence independence) {
  if (independence == VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL) return sizes;
  if (independence == VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_NONE) {
    return sizes == (16 | 32 | 64) ? sizes : 0;
  }
  return (sizes | 32) == (16 | 32 | 64) ? sizes : sizes & 32;
}

bool has_sub_groups(const trefoil_zink_device& zink, VkSubgroupFeatureFlags more = 0) {
  const VkSubgroupFeatureFlags needed = VK_SUBGROUP_FEATURE_VOTE_BIT |
                                        VK_SUBGROUP_FEATURE_BALLOT_BIT |
                                        VK_SUBGROUP_FEATURE_SHUFFLE_BIT | more;
  return (zink.sub_groups->supportedOperations & needed) == needed;
}

vulkan::Features features_of(const trefoil_zink_device& zink) {
  const VkPhysicalDeviceVulkan12Properties& floats = *zink.properties12;
  const auto denormals = floats.denormBehaviorIndependence;
  const auto& most_groups = zink.limits->maxComputeWorkGroupCount;
  return {
      // From 1.6 on, the size of a sub-group may vary.
      .spirv_version = std::min(zink.spirv_version, 0x10500U),
      .memory_model = zink.has_memory_model,
      .overlays_local_memory = zink.has_explicit_local_layout && zink.spirv_version >= 0x10400,
      .sub_group_arithmetic = zink.features12->shaderSubgroupExtendedTypes &&
                              has_sub_groups(zink, VK_SUBGROUP_FEATURE_ARITHMETIC_BIT |
                                                       VK_SUBGROUP_FEATURE_CLUSTERED_BIT),
      .is_nvidia = floats.driverID == VK_DRIVER_ID_NVIDIA_PROPRIETARY,
      .drops_family_barriers = floats.driverID == VK_DRIVER_ID_MESA_LLVMPIPE,
      .keeps_denormals = independent(
          float_sizes(floats.shaderDenormPreserveFloat16, floats.shaderDenormPreserveFloat32,
                      floats.shaderDenormPreserveFloat64),
          denormals),
      .flushes_denormals = floats.shaderDenormFlushToZeroFloat32 &&
                                   denormals != VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_NONE
                               ? 32U
                               : 0U,
      .keeps_special_values = float_sizes(floats.shaderSignedZeroInfNanPreserveFloat16,
                                          floats.shaderSignedZeroInfNanPreserveFloat32,
                                          floats.shaderSignedZeroInfNanPreserveFloat64),
      .rounds_to_even = independent(
          float_sizes(floats.shaderRoundingModeRTEFloat16, floats.shaderRoundingModeRTEFloat32,
                      floats.shaderRoundingModeRTEFloat64),
          floats.roundingModeIndependence),
      .push_bytes = zink.limits->maxPushConstantsSize,
      .local_bytes = zink.limits->maxComputeSharedMemorySize,
      .largest_group = zink.limits->maxComputeWorkGroupInvocations,
      .most_groups = {most_groups[0], most_groups[1], most_groups[2]},
      .sub_group_size = std::max(zink.sub_groups->subgroupSize, 1U),
      .compute_units = std::max(zink.compute_units, 1U),
  };
}

uint32_t largest_pinned_group(const trefoil_zink_device& zink) {
  const VkPhysicalDeviceVulkan13Properties& sizes = *zink.properties13;
  const bool can_pin = zink.features13->subgroupSizeControl &&
                       (sizes.requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT);
  if (!can_pin) return 0;
  return std::min<uint64_t>(
      uint64_t{sizes.maxComputeWorkgroupSubgroups} * zink.sub_groups->subgroupSize, UINT32_MAX);
}

uint64_t largest_allocation(const trefoil_zink_device& zink) {
  // Vulkan promises 1 GiB. NVIDIA's driver names 4 GiB for an allocation, and gives all it has.
  const uint64_t buffer = std::max<uint64_t>(zink.properties13->maxBufferSize, INT32_MAX);
  if (features_of(zink).is_nvidia) return buffer;
  return std::clamp<uint64_t>(zink.properties11->maxMemoryAllocationSize, 2047U << 20, buffer);
}

vulkan::Device vulkan_device_of(pipe_screen* screen) {
  const trefoil_zink_device zink = trefoil_zink_device_of(screen);
  return {zink.handle, zink.find, features_of(zink), largest_pinned_group(zink),
          zink.has_statistics};
}

class Zink final : public Driver {
 public:
  constexpr Zink()
      : Driver("zink",
               {.copies_slowly = true, .has_copy_queues = true, .has_large_buffers = true}) {}

  pipe_screen* create_screen() const override { return trefoil_create_zink(); }

  bool opens_nodes() const override {
    return trefoil_has_mesa_driver(name()) && trefoil_vulkan_starts();
  }

  const char* adapt(pipe_screen* screen) const override {
    if (trefoil_adapt_zink(screen)) return nullptr;
    return "it has no buffer addresses, or lacks a size of integer";
  }

  void adapt_context(pipe_context* context) const override {
    ZinkKernels::attach(context, vulkan_device_of(context->screen));
  }

  pipe_resource* create_buffer(pipe_screen* screen, const pipe_resource& description,
                               uint64_t size) const override {
    return trefoil_zink_create_buffer(screen, &description, size + vulkan::buffer_padding);
  }

  // Vulkan chooses the address, and the host has to follow.
  std::shared_ptr<std::byte> mirror(pipe_resource* buffer, uint64_t size) const override {
    std::byte* address = Address{nullptr, trefoil_zink_address(buffer)}.host();
    // To a software device, that is where the buffer lies.
    if (!buffer->screen->caps.accelerated) return {std::shared_ptr<void>(), address};
    return map_pages(address, size);
  }

  std::unique_ptr<CopyQueue> create_copy_queue(pipe_screen* screen, bool to_host) const override {
    return std::make_unique<ZinkCopyQueue>(screen, vulkan_device_of(screen), to_host);
  }

  void amend_caps(Caps& caps, pipe_screen* screen) const override {
    const trefoil_zink_device zink = trefoil_zink_device_of(screen);
    const vulkan::Features features = features_of(zink);
    // It knows only the number.
    switch (caps.vendor_id) {
      case 0x1002: caps.vendor = "AMD"; break;
      case 0x10de: caps.vendor = "NVIDIA"; break;
      case 0x8086: caps.vendor = "Intel"; break;
      case 0x10005: caps.vendor = "Mesa"; break;
      default: break;
    }
    caps.compute_units = features.compute_units;
    // Its name has that of the Vulkan device.
    caps.uses_gallivm = caps.name.find("llvmpipe") != std::string::npos;
    // Vulkan asks no more precision of doubles than of floats.
    caps.exact_doubles = caps.vendor_id == 0x10de || caps.uses_gallivm;
    caps.accurate_exp2 = caps.vendor_id == 0x10de || caps.vendor_id == 0x1002;
    caps.fp32_denormals = (features.keeps_denormals & 32) != 0;
    caps.max_allocation = std::min(caps.max_allocation, largest_allocation(zink));
    // Mesa's drivers for GPUs give addresses in the half that belongs to Linux.
    caps.maps_at_device_addresses = features.is_nvidia || caps.uses_gallivm;
    caps.images_as_deref = caps.samplers_as_deref = false;
    caps.max_textures = std::min(zink.limits->maxPerStageDescriptorSampledImages, 128U);
    caps.max_images = std::min(zink.limits->maxPerStageDescriptorStorageImages, 64U);
    // Lavapipe starts a new sub-group on each row of a work-group.
    if (screen->caps.accelerated && has_sub_groups(zink)) {
      caps.max_subgroups = features.largest_group / features.sub_group_size;
    }
    // It takes half a minute to compile an array of 32 KiB, and ever longer for each further byte.
    if (!screen->caps.accelerated) caps.private_memory = 64 << 10;
  }

  void amend_options(nir_shader_compiler_options& options) const override {
    options = vulkan::nir_options(!options.lower_ffma32);
  }

  // NVIDIA's driver raises it after a third of a second of steady work, or for more than three
  // seconds when any process opens the device. No queue, priority or hint does.
  void raise_clock(const Caps& caps) const override {
    if (caps.name.find("NVIDIA_PROPRIETARY") == std::string::npos) return;
    try_in_background([uuid = caps.device_uuid] {
      std::array<char, 2 * sizeof uuid + 1> text{};
      if (const auto helper = find_helper("trefoil-wake-gpu")) {
        start_helper(*helper, std::nullopt,
                     mesa_bytes_to_hex(text.data(), uuid.data(), uuid.size()));
      }
    });
  }

  std::chrono::nanoseconds launch(pipe_context* context, const pipe_grid_info& /*grid*/,
                                  const Launch& launch, unsigned /*most_threads*/) const override {
    ZinkKernels::of(context).launch(launch);
    return {};
  }

  PlannedLaunch::Start plan(pipe_context* context, const pipe_grid_info& /*grid*/,
                            const Launch& launch) const override {
    return ZinkKernels::of(context).plan(launch);
  }
};

constexpr Zink the_zink;

}  // namespace

const Driver& zink_driver() { return the_zink; }

}  // namespace trefoil::device
