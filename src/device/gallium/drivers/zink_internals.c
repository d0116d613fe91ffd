// All that reaches past Gallium into zink's own screen. It depends on Mesa's version.

#include "device/gallium/drivers/zink_internals.h"

#include <dlfcn.h>

#include "util/driconf.h"
#include "util/xmlconfig.h"
#include "zink/zink_context.h"
#include "zink/zink_public.h"
#include "zink/zink_resource.h"
#include "zink/zink_screen.h"
#include "zink/zink_surface.h"

static bool vulkan_starts;
static PFN_vkCreateBuffer create_buffer;

static void start_vulkan(void) {
  void* loader = dlopen("libvulkan.so.1", RTLD_NOW | RTLD_LOCAL);
  if (!loader) return;
  const PFN_vkCreateInstance create = (PFN_vkCreateInstance)dlsym(loader, "vkCreateInstance");
  create_buffer = (PFN_vkCreateBuffer)dlsym(loader, "vkCreateBuffer");
  // With descriptor buffers zink would make no views of buffers.
  zink_descriptor_mode = ZINK_DESCRIPTOR_MODE_LAZY;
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

// zink takes all else about a buffer's size from Vulkan.
static _Thread_local struct wanted_buffer {
  uint64_t size;
  uint32_t families[2];  // Of the queues that use it.
} wanted;

static VkResult create_wanted_buffer(VkDevice device, const VkBufferCreateInfo* info,
                                     const VkAllocationCallbacks* allocator, VkBuffer* buffer) {
  VkBufferCreateInfo changed = *info;
  changed.size = MAX2(changed.size, wanted.size);
  if (wanted.families[0] != wanted.families[1]) {
    changed.sharingMode = VK_SHARING_MODE_CONCURRENT;
    changed.queueFamilyIndexCount = ARRAY_SIZE(wanted.families);
    changed.pQueueFamilyIndices = wanted.families;
  }
  return create_buffer(device, &changed, allocator, buffer);
}

struct pipe_resource* trefoil_zink_create_buffer(struct pipe_screen* screen,
                                                 const struct pipe_resource* description,
                                                 uint64_t size) {
  wanted = (struct wanted_buffer){
      size, {zink_screen(screen)->gfx_queue, trefoil_zink_transfer_family(screen)}};
  struct pipe_resource* buffer = screen->resource_create(screen, description);
  wanted = (struct wanted_buffer){0};
  // zink leaves out barriers for bytes that it has not seen written.
  if (buffer) util_range_add(buffer, &zink_resource(buffer)->valid_buffer_range, 0, buffer->width0);
  return buffer;
}

VkBuffer trefoil_zink_buffer(struct pipe_resource* buffer) {
  return zink_resource(buffer)->obj->buffer;
}

VkDeviceAddress trefoil_zink_address(struct pipe_resource* buffer) {
  return zink_resource_get_address(zink_screen(buffer->screen), zink_resource(buffer));
}

// The patch zink-compute-queue opens it in the place of that for sparse memory.
uint32_t trefoil_zink_transfer_family(struct pipe_screen* screen) {
  return zink_screen(screen)->sparse_queue;
}

VkResult trefoil_zink_submit_transfer(struct pipe_screen* screen, unsigned queue,
                                      VkCommandBuffer commands, VkFence fence) {
  struct zink_screen* zink = zink_screen(screen);
  VkQueue chosen = zink->queue_sparse;
  if (queue < zink->max_queues && chosen != zink->queue) {
    zink->vk.GetDeviceQueue(zink->dev, zink->sparse_queue, queue, &chosen);
  }
  const VkSubmitInfo submission = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                                   .commandBufferCount = 1,
                                   .pCommandBuffers = &commands};
  simple_mtx_lock(&zink->queue_lock);
  const VkResult result = zink->vk.QueueSubmit(chosen, 1, &submission, fence);
  simple_mtx_unlock(&zink->queue_lock);
  return result;
}

// Each batch would begin by setting this state, which a compute queue does not have.
static void forget_graphics_state(struct zink_screen* zink) {
  zink->info.have_EXT_attachment_feedback_loop_dynamic_state = false;
  zink->info.have_EXT_color_write_enable = false;
  zink->info.dynamic_state2_feats.extendedDynamicState2PatchControlPoints = false;
  zink->driver_compiler_workarounds.needs_sanitised_layer = false;
}

bool trefoil_adapt_zink(struct pipe_screen* screen) {
  struct zink_screen* zink = zink_screen(screen);
  // A flush waits for the submitting thread anyway, so that thread only adds two wake-ups.
  zink->threaded_submit = false;
  zink->vk.CreateBuffer = create_wanted_buffer;
  forget_graphics_state(zink);
  screen->finalize_nir = NULL;
  // Vulkan does not promise that Fma is fused. GPUs do fuse it, and lavapipe does not.
  zink->nir_options.lower_ffma32 = zink->is_cpu;
  const VkPhysicalDeviceFeatures* features = &zink->info.feats.features;
  return zink->info.have_KHR_buffer_device_address && features->shaderInt64 &&
         features->shaderInt16;
}

// zink would move a copy ahead of the kernels, which it does not see.
void trefoil_adapt_zink_context(struct pipe_context* context) {
  zink_context(context)->no_reorder = true;
}

static unsigned compute_units(const struct zink_screen* zink) {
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

struct trefoil_zink_device trefoil_zink_device_of(struct pipe_screen* screen) {
  const struct zink_screen* zink = zink_screen(screen);
  const struct zink_device_info* info = &zink->info;
  return (struct trefoil_zink_device){
      .handle = zink->dev,
      .find = zink->vk_GetDeviceProcAddr,
      .limits = &info->props.limits,
      .sub_groups = &info->subgroup,
      .properties11 = &info->props11,
      .properties12 = &info->props12,
      .properties13 = &info->props13,
      .features12 = &info->feats12,
      .features13 = &info->feats13,
      .spirv_version = zink->spirv_version,
      .compute_units = compute_units(zink),
      .has_memory_model = info->feats12.vulkanMemoryModel,
      .has_explicit_local_layout = info->have_KHR_workgroup_memory_explicit_layout,
      .has_statistics = info->have_KHR_pipeline_executable_properties,
  };
}

struct trefoil_zink_batch trefoil_zink_record(struct pipe_context* context) {
  struct zink_batch_state* batch = zink_context(context)->bs;
  batch->has_work = true;
  return (struct trefoil_zink_batch){batch->cmdbuf, batch->usage.submit_count};
}

static void use(struct pipe_context* context, struct pipe_resource* used, bool written) {
  struct zink_resource* resource = zink_resource(used);
  if (used->target != PIPE_BUFFER) {
    zink_screen(context->screen)
        ->image_barrier(zink_context(context), resource, VK_IMAGE_LAYOUT_GENERAL,
                        VK_ACCESS_SHADER_READ_BIT | (written ? VK_ACCESS_SHADER_WRITE_BIT : 0),
                        VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT);
  }
  zink_batch_reference_resource_rw(zink_context(context), resource, written);
  resource->obj->unordered_read = resource->obj->unordered_write = false;
}

VkDeviceAddress trefoil_zink_use_buffer(struct pipe_context* context,
                                        struct pipe_resource* buffer) {
  use(context, buffer, true);
  return trefoil_zink_address(buffer);
}

// Vulkan's views outlive zink's, until the resource is idle.
static struct trefoil_zink_view view_of(struct pipe_sampler_view* view) {
  const struct zink_sampler_view* zink = zink_sampler_view(view);
  if (view->target == PIPE_BUFFER) {
    return (struct trefoil_zink_view){.buffer = zink->buffer_view->buffer_view};
  }
  return (struct trefoil_zink_view){.image = zink->image_view->image_view};
}

struct trefoil_zink_view trefoil_zink_use_texture(struct pipe_context* context,
                                                  struct pipe_sampler_view* view) {
  use(context, view->texture, false);
  return view_of(view);
}

struct trefoil_zink_view trefoil_zink_use_image(struct pipe_context* context,
                                                const struct pipe_image_view* view) {
  struct zink_screen* screen = zink_screen(context->screen);
  struct pipe_resource* image = view->resource;
  struct trefoil_zink_view result = {0};
  use(context, image, view->access & PIPE_IMAGE_ACCESS_WRITE);
  if (image->target == PIPE_BUFFER) {
    const struct pipe_sampler_view description = {.format = view->format,
                                                  .target = PIPE_BUFFER,
                                                  .u.buf = {view->u.buf.offset, view->u.buf.size}};
    struct pipe_sampler_view* texels = context->create_sampler_view(context, image, &description);
    if (texels) result = view_of(texels);
    pipe_sampler_view_reference(&texels, NULL);
    return result;
  }
  const struct pipe_surface description = {.format = view->format,
                                           .u.tex.last_layer = image->array_size - 1};
  VkImageViewCreateInfo info =
      create_ivci(screen, zink_resource(image), &description, image->target);
  struct zink_surface* surface =
      zink_get_surface(zink_context(context), image, &description, &info);
  if (surface) result.image = surface->image_view;
  zink_surface_reference(screen, &surface, NULL);
  return result;
}

VkSampler trefoil_zink_sampler(void* sampler_state) {
  return ((const struct zink_sampler_state*)sampler_state)->sampler;
}
