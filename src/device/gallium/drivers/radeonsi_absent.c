// In a build without radeonsi no screen is ever its, so none of these is called.

#include <stdlib.h>

#include "device/gallium/drivers/mesa_drivers.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

const char* trefoil_radeonsi_refusal(struct pipe_screen* screen, void* compute_state) { abort(); }
bool trefoil_radeonsi_reserve_scratch(struct pipe_context* context) { abort(); }
void trefoil_adapt_radeonsi(struct pipe_screen* screen) { abort(); }
unsigned trefoil_radeonsi_wave_size(struct pipe_screen* screen) { abort(); }
uint64_t trefoil_radeonsi_resident_memory(struct pipe_screen* screen) { abort(); }
bool trefoil_radeonsi_dropped_work(struct pipe_context* context, uint64_t* checked) { abort(); }
bool trefoil_radeonsi_has_wide_addresses(struct pipe_screen* screen) { abort(); }
bool trefoil_radeonsi_place(struct pipe_resource* buffer, const void* address) { abort(); }
void trefoil_radeonsi_unplace(struct pipe_resource* buffer) { abort(); }
