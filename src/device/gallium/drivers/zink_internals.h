#pragma once

// What Trefoil needs of zink's own screen and context to start kernels in its command buffers.

#include <stdbool.h>
#include <stdint.h>
#include <vulkan/vulkan_core.h>

#ifdef __cplusplus
extern "C" {
#endif

struct pipe_context;
struct pipe_image_view;
struct pipe_resource;
struct pipe_sampler_view;
struct pipe_screen;

// A structure that the device is too old for holds zeros.
struct trefoil_zink_device {
  VkDevice handle;
  PFN_vkGetDeviceProcAddr find;
  const VkPhysicalDeviceLimits* limits;
  const VkPhysicalDeviceSubgroupProperties* sub_groups;
  const VkPhysicalDeviceVulkan11Properties* properties11;
  const VkPhysicalDeviceVulkan12Properties* properties12;
  const VkPhysicalDeviceVulkan13Properties* properties13;
  const VkPhysicalDeviceVulkan12Features* features12;
  const VkPhysicalDeviceVulkan13Features* features13;
  uint32_t spirv_version;
  unsigned compute_units;  // Zero if Vulkan does not say.
  bool has_memory_model;
  bool has_explicit_local_layout;
  bool has_statistics;
};

// The command buffer that a context is recording.
struct trefoil_zink_batch {
  VkCommandBuffer commands;
  unsigned turn;  // Once it differs, the device is done with what `commands` held before.
};

// One of the two.
struct trefoil_zink_view {
  VkImageView image;
  VkBufferView buffer;
};

// Ask before making any zink screen: zink deadlocks when Vulkan has no driver.
bool trefoil_vulkan_starts(void);
// On the first Vulkan device, with no render node.
struct pipe_screen* trefoil_create_zink(void);
// Sets a new screen up for kernels. False if its Vulkan driver cannot run them.
bool trefoil_adapt_zink(struct pipe_screen* screen);
void trefoil_adapt_zink_context(struct pipe_context* context);
struct trefoil_zink_device trefoil_zink_device_of(struct pipe_screen* screen);
// `size` may be more than the description can hold.
struct pipe_resource* trefoil_zink_create_buffer(struct pipe_screen* screen,
                                                 const struct pipe_resource* description,
                                                 uint64_t size);

// Both hold for the buffer's life.
VkBuffer trefoil_zink_buffer(struct pipe_resource* buffer);
VkDeviceAddress trefoil_zink_address(struct pipe_resource* buffer);

uint32_t trefoil_zink_transfer_family(struct pipe_screen* screen);
// To the first or the second queue of that family, as far as it has them.
VkResult trefoil_zink_submit_transfer(struct pipe_screen* screen, unsigned queue,
                                      VkCommandBuffer commands, VkFence fence);

struct trefoil_zink_batch trefoil_zink_record(struct pipe_context* context);
// These keep the object for as long as that batch needs it. An image gets the general layout.
VkDeviceAddress trefoil_zink_use_buffer(struct pipe_context* context, struct pipe_resource* buffer);
struct trefoil_zink_view trefoil_zink_use_texture(struct pipe_context* context,
                                                  struct pipe_sampler_view* view);
struct trefoil_zink_view trefoil_zink_use_image(struct pipe_context* context,
                                                const struct pipe_image_view* view);
VkSampler trefoil_zink_sampler(void* sampler_state);

#ifdef __cplusplus
}
#endif
