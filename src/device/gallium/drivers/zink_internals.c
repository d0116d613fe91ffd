// All that reaches past Gallium into zink's own screen. It depends on Mesa's version.

#include <dlfcn.h>

#include "device/gallium/drivers/mesa_drivers.h"
#include "util/driconf.h"
#include "util/xmlconfig.h"
#include "zink/zink_public.h"
#include "zink/zink_types.h"

static bool vulkan_starts;
static PFN_vkCreatePipelineLayout create_layout;
static PFN_vkCreateComputePipelines create_pipelines;
static PFN_vkCmdBindPipeline bind_pipeline;
static PFN_vkCmdDispatch dispatch;

static void start_vulkan(void) {
  void* loader = dlopen("libvulkan.so.1", RTLD_NOW | RTLD_LOCAL);
  if (!loader) return;
  const PFN_vkCreateInstance create = (PFN_vkCreateInstance)dlsym(loader, "vkCreateInstance");
  create_layout = (PFN_vkCreatePipelineLayout)dlsym(loader, "vkCreatePipelineLayout");
  create_pipelines = (PFN_vkCreateComputePipelines)dlsym(loader, "vkCreateComputePipelines");
  bind_pipeline = (PFN_vkCmdBindPipeline)dlsym(loader, "vkCmdBindPipeline");
  dispatch = (PFN_vkCmdDispatch)dlsym(loader, "vkCmdDispatch");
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

// zink gives push constants only to graphics pipelines.
static VkResult create_layout_with_pushed_words(VkDevice device,
                                                const VkPipelineLayoutCreateInfo* info,
                                                const VkAllocationCallbacks* allocator,
                                                VkPipelineLayout* layout) {
  static const VkPushConstantRange range = {.stageFlags = VK_SHADER_STAGE_COMPUTE_BIT,
                                            .size = trefoil_pushed_words * sizeof(uint32_t)};
  VkPipelineLayoutCreateInfo changed = *info;
  if (changed.pushConstantRangeCount == 0) {
    changed.pushConstantRangeCount = 1;
    changed.pPushConstantRanges = &range;
  }
  return create_layout(device, &changed, allocator, layout);
}

void trefoil_zink_push(struct pipe_context* context, const uint32_t* words, unsigned count) {
  struct zink_context* zink = zink_context(context);
  struct zink_program* program = &zink->curr_compute->base;
  // The layout is made on the thread that compiles.
  util_queue_fence_wait(&program->cache_fence);
  zink_screen(context->screen)
      ->vk.CmdPushConstants(zink->bs->cmdbuf, program->layout, VK_SHADER_STAGE_COMPUTE_BIT, 0,
                            count * sizeof *words, words);
}

// When Vulkan's compiler fails, zink tries again at each launch, and then binds a null pipeline.
static _Thread_local bool has_no_pipeline;

static VkResult create_pipelines_and_note_failure(VkDevice device, VkPipelineCache cache,
                                                  uint32_t count,
                                                  const VkComputePipelineCreateInfo* infos,
                                                  const VkAllocationCallbacks* allocator,
                                                  VkPipeline* pipelines) {
  const VkResult result = create_pipelines(device, cache, count, infos, allocator, pipelines);
  has_no_pipeline = result != VK_SUCCESS;
  return result;
}

static void bind_unless_null(VkCommandBuffer commands, VkPipelineBindPoint point,
                             VkPipeline pipeline) {
  if (pipeline) bind_pipeline(commands, point, pipeline);
}

static void dispatch_with_pipeline(VkCommandBuffer commands, uint32_t x, uint32_t y, uint32_t z) {
  if (!has_no_pipeline) dispatch(commands, x, y, z);
}

bool trefoil_zink_launch(struct pipe_context* context, const struct pipe_grid_info* grid) {
  has_no_pipeline = false;
  context->launch_grid(context, grid);
  if (!has_no_pipeline) return true;
  // Otherwise zink would take the last good pipeline for bound, even in a new batch.
  zink_context(context)->compute_pipeline_state.pipeline = VK_NULL_HANDLE;
  has_no_pipeline = false;
  return false;
}

bool trefoil_adapt_zink(struct pipe_screen* screen) {
  struct zink_screen* zink = zink_screen(screen);
  // A flush waits for the submitting thread anyway, so that thread only adds two wake-ups.
  zink->threaded_submit = false;
  // Over lavapipe zink would compile a kernel again for each value of its arguments.
  zink->driconf.inline_uniforms = false;
  // Otherwise a 64-bit zero that is both an index and a double gives invalid SPIR-V.
  zink->driver_compiler_workarounds.broken_const = true;
  zink->vk.CreatePipelineLayout = create_layout_with_pushed_words;
  zink->vk.CreateComputePipelines = create_pipelines_and_note_failure;
  zink->vk.CmdBindPipeline = bind_unless_null;
  zink->vk.CmdDispatch = dispatch_with_pipeline;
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

bool trefoil_zink_overlays_local_memory(struct pipe_screen* screen) {
  return zink_screen(screen)->info.have_KHR_workgroup_memory_explicit_layout;
}
