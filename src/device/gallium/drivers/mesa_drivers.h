#pragma once

// Mesa's drivers, as far as the build includes them. A constructor gives null for one that it
// lacks.

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct pipe_context;
struct pipe_resource;
struct pipe_screen;

bool trefoil_has_mesa_driver(const char* name);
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
// Whether the GPU's addresses reach as far as the host's.
bool trefoil_radeonsi_has_wide_addresses(struct pipe_screen* screen);
// Moves a new buffer that has its own pages to that address, until it is taken from there.
bool trefoil_radeonsi_place(struct pipe_resource* buffer, const void* address);
void trefoil_radeonsi_unplace(struct pipe_resource* buffer);
// See Driver::dropped_work().
bool trefoil_radeonsi_dropped_work(struct pipe_context* context, uint64_t* checked);

#ifdef __cplusplus
}
#endif
