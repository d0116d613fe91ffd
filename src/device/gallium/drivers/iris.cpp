#include "device/failure.h"
#include "device/gallium/driver.h"
#include "device/gallium/drivers/mesa_drivers.h"
#include "device/gallium/passes/passes.h"
#include "pipe/p_screen.h"

namespace trefoil::device {
namespace {

class Iris final : public Driver {
 public:
  constexpr Iris()
      : Driver("iris", {.timestamps_apart = true,
                        .fills_on_host = true,
                        // It keeps alpha in a red channel, and moves it only when it samples.
                        .stores_alpha_images = false,
                        .offsets_images_in_buffers = false,
                        .most_buffers = 128}) {}

  bool opens_nodes() const override { return trefoil_has_mesa_driver(name()); }

  void amend_caps(Caps& caps, pipe_screen* screen) const override {
    // For these it answers with a constant.
    caps.global_memory = uint64_t{screen->caps.video_memory} << 20;
    caps.max_allocation = caps.global_memory / 2;
    caps.resident_memory = caps.global_memory;
    caps.interleaves_sub_groups = true;
    caps.fp16 = true;  // Its compiler has that for Vulkan.
    caps.private_memory = trefoil_iris_private_memory(screen);
  }

  void amend_options(nir_shader_compiler_options& options) const override {
    options.max_unroll_iterations = 32;
  }

  void lower(nir_shader* shader, const Caps& caps) const override {
    Driver::lower(shader, caps);
    lower_for_iris(shader, caps);
  }

  const char* refusal(pipe_screen* screen, void* state) const override {
    return trefoil_iris_refusal(screen, state);
  }

  // Its own figure is for a thread, and is rounded up to a power of two.
  void amend_limits(ComputeLimits& limits, uint32_t private_bytes) const override {
    limits.private_bytes = private_bytes;
  }

  std::chrono::nanoseconds launch(pipe_context* context, const pipe_grid_info& grid,
                                  const Launch& launch, unsigned most_threads) const override {
    if (!trefoil_iris_reserve_scratch(context)) {
      throw AllocationFailure("no memory is left for the kernel's private variables");
    }
    return Driver::launch(context, grid, launch, most_threads);
  }
};

constexpr Iris the_iris;

}  // namespace

const Driver& iris_driver() { return the_iris; }

}  // namespace trefoil::device
