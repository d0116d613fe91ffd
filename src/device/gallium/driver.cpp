#include "device/gallium/driver.h"

#include "device/gallium/passes/passes.h"
#include "nir/run_pass.h"
#include "pipe/p_context.h"

namespace trefoil::device {

void Driver::lower(nir_shader* shader, const Caps& /*caps*/) const {
  RUN_PASS(provide_private_memory, shader);
}

std::chrono::nanoseconds Driver::launch(pipe_context* context, const pipe_grid_info& grid,
                                        const Launch& /*launch*/, unsigned /*most_threads*/) const {
  context->launch_grid(context, &grid);
  return {};
}

}  // namespace trefoil::device
