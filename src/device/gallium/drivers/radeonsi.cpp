#include "device/failure.h"
#include "device/gallium/bindless.h"
#include "device/gallium/driver.h"
#include "device/gallium/drivers/mesa_drivers.h"
#include "device/gallium/passes/passes.h"
#include "device/mirrored_buffer.h"
#include "nir/run_pass.h"
#include "pipe/p_screen.h"
#include "util/working.h"

namespace trefoil::device {
namespace {

class Radeonsi final : public Driver {
 public:
  constexpr Radeonsi()
      : Driver("radeonsi",
               {.loses_compressed_images = true, .texture_slots = 32, .image_slots = 16}) {}

  bool opens_nodes() const override { return trefoil_has_mesa_driver(name()); }

  const char* adapt(pipe_screen* screen) const override {
    trefoil_adapt_radeonsi(screen);
    return nullptr;
  }

  std::shared_ptr<std::byte> mirror(pipe_resource* buffer, uint64_t size) const override {
    const std::shared_ptr<std::byte> pages = map_pages(nullptr, size);
    if (!pages || !trefoil_radeonsi_place(buffer, pages.get())) return nullptr;
    return {pages.get(), [pages, buffer](std::byte*) {
              if (!libraries_are_closed()) trefoil_radeonsi_unplace(buffer);
            }};
  }

  void amend_caps(Caps& caps, pipe_screen* screen) const override {
    const auto* options = static_cast<const nir_shader_compiler_options*>(
        screen->get_compiler_options(screen, PIPE_SHADER_IR_NIR, PIPE_SHADER_COMPUTE));
    caps.fp16 = options->support_16bit_alu;  // Its own answer follows an option for OpenGL.
    caps.subgroup_sizes = trefoil_radeonsi_wave_size(screen) | 64;
    caps.interleaves_sub_groups = caps.times_submissions = caps.accurate_exp2 = true;
    caps.maps_at_device_addresses = trefoil_radeonsi_has_wide_addresses(screen);
    // The rest is for the driver itself, and for other processes.
    caps.resident_memory = trefoil_radeonsi_resident_memory(screen) / 16 * 15;
    // A wave of 64 has less than 8 MiB, and its spilled registers need some.
    caps.private_memory = 120 << 10;
    caps.max_textures = Handles::most_textures;
    caps.max_images = Handles::most_images;
  }

  // It would unroll so far that it spills.
  void amend_options(nir_shader_compiler_options& options) const override {
    options.max_unroll_iterations = 32;
  }

  void lower(nir_shader* shader, const Caps& caps) const override {
    Driver::lower(shader, caps);
    RUN_PASS(use_handles_beyond_slots, shader, quirks());
    lower_for_radeonsi(shader, caps);
  }

  const char* refusal(pipe_screen* screen, void* state) const override {
    return trefoil_radeonsi_refusal(screen, state);
  }

  std::chrono::nanoseconds launch(pipe_context* context, const pipe_grid_info& grid,
                                  const Launch& launch, unsigned most_threads) const override {
    if (!trefoil_radeonsi_reserve_scratch(context)) {
      throw AllocationFailure("no memory is left for the kernel's private variables");
    }
    return Driver::launch(context, grid, launch, most_threads);
  }

  bool dropped_work(pipe_context* context, uint64_t& checked) const override {
    return trefoil_radeonsi_dropped_work(context, &checked);
  }
};

constexpr Radeonsi the_radeonsi;

}  // namespace

const Driver& radeonsi_driver() { return the_radeonsi; }

}  // namespace trefoil::device
