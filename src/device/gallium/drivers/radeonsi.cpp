#include "device/gallium/driver.h"
#include "device/gallium/drivers/mesa_drivers.h"
#include "device/gallium/passes/passes.h"

namespace trefoil::device {
namespace {

class Radeonsi final : public Driver {
 public:
  constexpr Radeonsi() : Driver("radeonsi", {}) {}

  bool opens_nodes() const override { return trefoil_has_gpu_driver(name()); }

  void amend_caps(Caps& caps, pipe_screen* /*screen*/) const override {
    caps.interleaves_sub_groups = true;
  }

  // It would unroll so far that it spills.
  void amend_options(nir_shader_compiler_options& options) const override {
    options.max_unroll_iterations = 32;
  }

  void lower(nir_shader* shader, const Caps& caps) const override {
    Driver::lower(shader, caps);
    lower_for_radeonsi(shader);
  }

  bool compiled(void* state) const override { return trefoil_compile_check_of(name())(state); }
};

constexpr Radeonsi driver;

}  // namespace

const Driver& radeonsi_driver() { return driver; }

}  // namespace trefoil::device
