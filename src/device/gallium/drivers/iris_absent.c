// In a build without iris no screen is ever its, so none of these is called.

#include <stdlib.h>

#include "device/gallium/drivers/mesa_drivers.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

unsigned trefoil_iris_private_memory(struct pipe_screen* screen) { abort(); }
const char* trefoil_iris_refusal(struct pipe_screen* screen, void* compute_state) { abort(); }
bool trefoil_iris_reserve_scratch(struct pipe_context* context) { abort(); }
