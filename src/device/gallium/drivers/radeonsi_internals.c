// All that reaches past Gallium into radeonsi. It depends on Mesa's version.

#include "device/gallium/drivers/mesa_drivers.h"
#include "radeonsi/si_pipe.h"

bool trefoil_radeonsi_compiled(void* compute_state) {
  struct si_compute* program = compute_state;
  util_queue_fence_wait(&program->sel.ready);
  return !program->shader.compilation_failed;
}
