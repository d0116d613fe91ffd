// All that reaches past Gallium into zink's own screen. It depends on Mesa's version.

#include <dlfcn.h>

#include "gallium/mesa_drivers.h"
#include "util/driconf.h"
#include "util/xmlconfig.h"
#include "zink/zink_public.h"
#include "zink/zink_types.h"

static bool vulkan_starts;

static void start_vulkan(void) {
  void* loader = dlopen("libvulkan.so.1", RTLD_NOW | RTLD_LOCAL);
  if (!loader) return;
  const PFN_vkCreateInstance create = (PFN_vkCreateInstance)dlsym(loader, "vkCreateInstance");
  const VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO};
  // Keeping the instance keeps the drivers loaded for the one that zink makes next.
  static VkInstance instance;
  vulkan_starts = create && create(&info, NULL, &instance) == VK_SUCCESS;
}

bool trefoil_vulkan_starts(void) {
  static once_flag once = ONCE_FLAG_INIT;
  call_once(&once, start_vulkan);
  return vulkan_starts;
}

struct pipe_screen* trefoil_create_zink(void) {
  if (!trefoil_vulkan_starts()) return NULL;
  static const driOptionDescription descriptions[] = {
#include "pipe-loader/driinfo_gallium.h"
#include "zink/driinfo_zink.h"
  };
  driOptionCache info;
  driOptionCache options = {0};
  driParseOptionInfo(&info, descriptions, ARRAY_SIZE(descriptions));
  // With an inferred name, zink fails silently.
  const struct pipe_screen_config config = {
      .driver_name_is_inferred = true, .options = &options, .options_info = &info};
  struct pipe_screen* screen = zink_create_screen(NULL, &config);
  driDestroyOptionCache(&options);
  driDestroyOptionInfo(&info);
  return screen;
}

bool trefoil_adapt_zink(struct pipe_screen* screen) {
  struct zink_screen* zink = zink_screen(screen);
  // A flush waits for the submitting thread anyway, so that thread only adds two wake-ups.
  zink->threaded_submit = false;
  // Vulkan does not promise that Fma is fused, but GPUs do fuse it. Lavapipe does not.
  if (!zink->is_cpu) {
    zink->nir_options.lower_ffma16 = zink->nir_options.lower_ffma32 = false;
    zink->nir_options.lower_ffma64 = !zink->info.feats.features.shaderFloat64;
  }
  const VkPhysicalDeviceFeatures* features = &zink->info.feats.features;
  return zink->info.have_KHR_buffer_device_address && features->shaderInt64 &&
         features->shaderInt16;
}

unsigned trefoil_zink_compute_units(struct pipe_screen* screen) {
  const struct zink_screen* zink = zink_screen(screen);
  // A driver leaves alone the structures that it does not know.
  VkPhysicalDeviceShaderCoreProperties2AMD amd = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CORE_PROPERTIES_2_AMD};
  VkPhysicalDeviceShaderSMBuiltinsPropertiesNV nvidia = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SM_BUILTINS_PROPERTIES_NV, .pNext = &amd};
  VkPhysicalDeviceProperties2 properties = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                                            .pNext = &nvidia};
  zink->vk.GetPhysicalDeviceProperties2(zink->pdev, &properties);
  return MAX2(amd.activeComputeUnitCount, nvidia.shaderSMCount);
}
