#include "device/gallium/driver.h"
#include "device/gallium/drivers/mesa_drivers.h"
#include "nir.h"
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

  bool opens_nodes() const override { return trefoil_has_gpu_driver(name()); }

  void amend_caps(Caps& caps, pipe_screen* screen) const override {
    // For these it answers with a constant.
    caps.global_memory = uint64_t{screen->caps.video_memory} << 20;
    caps.max_allocation = caps.global_memory / 2;
    caps.interleaves_sub_groups = true;
  }

  void amend_options(nir_shader_compiler_options& options) const override {
    options.max_unroll_iterations = 32;
  }

  bool compiled(void* state) const override { return trefoil_compile_check_of(name())(state); }
};

constexpr Iris driver;

}  // namespace

const Driver& iris_driver() { return driver; }

}  // namespace trefoil::device
