#include "device/gallium/driver.h"

#include "device/gallium/passes/passes.h"
#include "nir/run_pass.h"
#include "pipe/p_context.h"
#include "pipe/p_screen.h"
#include "pipe/p_state.h"

namespace trefoil::device {

pipe_resource* Driver::create_buffer(pipe_screen* screen, const pipe_resource& description,
                                     uint64_t size) const {
  return size == description.width0 ? screen->resource_create(screen, &description) : nullptr;
}

void Driver::lower(nir_shader* shader, const Caps& /*caps*/) const {
  RUN_PASS(provide_private_memory, shader);
}

std::chrono::nanoseconds Driver::launch(pipe_context* context, const pipe_grid_info& grid,
                                        const Launch& /*launch*/, unsigned /*most_threads*/) const {
  context->launch_grid(context, &grid);
  return {};
}

}  // namespace trefoil::device
