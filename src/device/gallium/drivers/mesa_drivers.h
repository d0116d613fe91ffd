#pragma once

// Mesa's drivers, as far as the build includes them. A constructor gives null for one that it
// lacks.

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct pipe_context;
struct pipe_grid_info;
struct pipe_screen;

bool trefoil_has_gpu_driver(const char* name);
struct pipe_screen* trefoil_create_llvmpipe(void);

// These two drivers give a compute state even if their back end fails. radeonsi then skips its
// launches in silence, and iris crashes at the first. Null, or why the state cannot run.
const char* trefoil_radeonsi_refusal(struct pipe_screen* screen, void* compute_state);
const char* trefoil_iris_refusal(struct pipe_screen* screen, void* compute_state);
// Allocates the private memory of the bound compute state, where a launch could not report a lack.
bool trefoil_radeonsi_reserve_scratch(struct pipe_context* context);
bool trefoil_iris_reserve_scratch(struct pipe_context* context);

// The most bytes for a work-item.
unsigned trefoil_iris_private_memory(struct pipe_screen* screen);

// Sets a new screen up for kernels.
void trefoil_adapt_radeonsi(struct pipe_screen* screen);
// Of a kernel that requires none.
unsigned trefoil_radeonsi_wave_size(struct pipe_screen* screen);
// The card's memory, and the host's that it may use.
uint64_t trefoil_radeonsi_resident_memory(struct pipe_screen* screen);
// See Driver::dropped_work().
bool trefoil_radeonsi_dropped_work(struct pipe_context* context, uint64_t* checked);

// Ask before making any zink screen: zink deadlocks when Vulkan has no driver.
bool trefoil_vulkan_starts(void);
// On the first Vulkan device, with no render node.
struct pipe_screen* trefoil_create_zink(void);
// Sets a new zink screen up for kernels. False if its Vulkan driver cannot run them.
bool trefoil_adapt_zink(struct pipe_screen* screen);
// Zero if Vulkan does not say.
unsigned trefoil_zink_compute_units(struct pipe_screen* screen);
// Whether its Vulkan driver lets elements of different sizes share local memory.
bool trefoil_zink_overlays_local_memory(struct pipe_screen* screen);

// False if Vulkan could not compile the kernel. Nothing has run then.
bool trefoil_zink_launch(struct pipe_context* context, const struct pipe_grid_info* grid);

// Every Vulkan device has room for this many push constants.
enum { trefoil_pushed_words = 32 };
// Sets the push constants of the next launch. Its compute state is bound.
void trefoil_zink_push(struct pipe_context* context, const uint32_t* words, unsigned count);

#ifdef __cplusplus
}
#endif
