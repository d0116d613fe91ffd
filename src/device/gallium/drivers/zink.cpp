#include <algorithm>

#include "device/failure.h"
#include "device/gallium/driver.h"
#include "device/gallium/drivers/mesa_drivers.h"
#include "device/gallium/passes/passes.h"
#include "pipe/p_screen.h"

namespace trefoil::device {
namespace {

class Zink final : public Driver {
 public:
  constexpr Zink()
      : Driver("zink", {.places_barriers = true,
                        .copies_slowly = true,
                        .pushes_arguments = true,
                        .fixes_local_memory = true}) {}

  pipe_screen* create_screen() const override { return trefoil_create_zink(); }

  bool opens_nodes() const override {
    return trefoil_has_gpu_driver(name()) && trefoil_vulkan_starts();
  }

  const char* adapt(pipe_screen* screen) const override {
    if (trefoil_adapt_zink(screen)) return nullptr;
    return "it has no buffer addresses, or lacks a size of integer";
  }

  void amend_caps(Caps& caps, pipe_screen* screen) const override {
    // It knows only the number.
    switch (caps.vendor_id) {
      case 0x1002: caps.vendor = "AMD"; break;
      case 0x10de: caps.vendor = "NVIDIA"; break;
      case 0x8086: caps.vendor = "Intel"; break;
      case 0x10005: caps.vendor = "Mesa"; break;
      default: break;
    }
    caps.compute_units = std::max(caps.compute_units, trefoil_zink_compute_units(screen));
    caps.overlays_local_memory = trefoil_zink_overlays_local_memory(screen);
    // Its name has that of the Vulkan device.
    caps.uses_gallivm = caps.name.find("llvmpipe") != std::string::npos;
    // Vulkan asks no more precision of doubles than of floats.
    caps.exact_doubles = caps.vendor_id == 0x10de || caps.uses_gallivm;
    caps.max_allocation =
        std::min<uint64_t>(caps.max_allocation, 2047U << 20);  // See share_addresses().
    if (screen->caps.accelerated) return;
    // Lavapipe starts a new sub-group on each row of a work-group.
    caps.max_subgroups = 0;
    // It takes half a minute to compile an array of 32 KiB, and ever longer for each further byte.
    caps.private_memory = 64 << 10;
  }

  // It leaves unrolling to Vulkan, but by then a private array has become memory.
  void amend_options(nir_shader_compiler_options& options) const override {
    options.max_unroll_iterations = 32;
  }

  void lower(nir_shader* shader, const Caps& caps) const override {
    Driver::lower(shader, caps);
    lower_for_zink(shader, caps);
  }

  std::chrono::nanoseconds launch(pipe_context* context, const pipe_grid_info& grid,
                                  const Launch& /*launch*/,
                                  unsigned /*most_threads*/) const override {
    if (trefoil_zink_launch(context, &grid)) return {};
    throw CodeFailure("the Vulkan driver could not compile the kernel");
  }
};

constexpr Zink driver;

}  // namespace

const Driver& zink_driver() { return driver; }

}  // namespace trefoil::device
