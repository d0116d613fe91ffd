// Takes the place of zink.c in a build without zink.

#include <stddef.h>

#include "device/gallium/drivers/mesa_drivers.h"

bool trefoil_vulkan_starts(void) { return false; }

struct pipe_screen* trefoil_create_zink(void) { return NULL; }

bool trefoil_adapt_zink(struct pipe_screen* screen) {
  (void)screen;
  return false;
}

unsigned trefoil_zink_compute_units(struct pipe_screen* screen) {
  (void)screen;
  return 0;
}

bool trefoil_zink_launch(struct pipe_context* context, const struct pipe_grid_info* grid) {
  (void)context;
  (void)grid;
  return false;
}

void trefoil_zink_push(struct pipe_context* context, const uint32_t* words, unsigned count) {
  (void)context;
  (void)words;
  (void)count;
}

bool trefoil_zink_overlays_local_memory(struct pipe_screen* screen) {
  (void)screen;
  return false;
}
