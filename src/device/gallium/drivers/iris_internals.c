// All that reaches past Gallium into iris. It depends on Mesa's version.

#include "device/gallium/drivers/mesa_drivers.h"
#include "iris/iris_context.h"

bool trefoil_iris_compiled(void* compute_state) {
  struct iris_uncompiled_shader* shader = compute_state;
  list_for_each_entry(struct iris_compiled_shader, variant, &shader->variants, link) {
    if (variant->compilation_failed) return false;
  }
  return true;
}
