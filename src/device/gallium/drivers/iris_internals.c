// All that reaches past Gallium into iris. It depends on Mesa's version.

#include "device/gallium/drivers/mesa_drivers.h"
#include "iris/iris_context.h"

// Scratch is for a thread, which runs at least 8 work-items, or 16 from Xe2 on.
unsigned trefoil_iris_private_memory(struct pipe_screen* screen) {
  const struct intel_device_info* device = ((struct iris_screen*)screen)->devinfo;
  return device->max_scratch_size_per_thread / (device->ver >= 20 ? 16 : 8);
}

const char* trefoil_iris_refusal(struct pipe_screen* screen, void* compute_state) {
  const struct intel_device_info* device = ((struct iris_screen*)screen)->devinfo;
  struct iris_uncompiled_shader* shader = compute_state;
  list_for_each_entry(struct iris_compiled_shader, variant, &shader->variants, link) {
    if (variant->compilation_failed) return "the driver could not compile the kernel";
    // iris multiplies in 32 bits, and the scratch shares 4 GiB of addresses with all code.
    if ((uint64_t)variant->total_scratch * device->max_scratch_ids[MESA_SHADER_COMPUTE] >
        2U << 30) {
      return "its private memory is over 2 GiB for all the threads of the GPU";
    }
  }
  return NULL;
}

bool trefoil_iris_reserve_scratch(struct pipe_context* context) {
  struct iris_context* iris = (struct iris_context*)context;
  struct iris_uncompiled_shader* shader = iris->shaders.uncompiled[MESA_SHADER_COMPUTE];
  list_for_each_entry(struct iris_compiled_shader, variant, &shader->variants, link) {
    const unsigned bytes = variant->total_scratch;
    if (bytes != 0 && !iris_get_scratch_space(iris, bytes, MESA_SHADER_COMPUTE)) return false;
  }
  return true;
}
