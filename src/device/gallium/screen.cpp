#include "device/screen.h"

#include <cstdlib>

#include "device/failure.h"
#include "device/gallium/drivers/copy_kernel.h"
#include "device/gallium/drivers/private_memory.h"
#include "device/gallium/passes/passes.h"
#include "device/gallium/pipe.h"
#include "device/gallium/targets.h"
#include "nir/run_pass.h"
#include "pipe/p_screen.h"
#include "util/format/u_format.h"
#include "util/os_time.h"
#include "util/u_cpu_detect.h"

namespace trefoil::gallium {

Screen::Screen(Driver driver, Handle handle, std::optional<PciAddress> pci, CompileCheck compiled)
    : handle_(std::move(handle)),
      compiled_(compiled),
      caps_(read_caps(driver, pipe())),
      nir_options_(std::make_unique<nir_shader_compiler_options>(
          *static_cast<const nir_shader_compiler_options*>(
              pipe()->get_compiler_options(pipe(), PIPE_SHADER_IR_NIR, PIPE_SHADER_COMPUTE)))) {
  // As the first use, this puts our exit handler before those of the Vulkan driver.
  const auto in_use = use();
  caps_.pci = pci;
  // llvmpipe leaves ffma to LLVM, which fuses it wherever the processor can.
  if (driver == Driver::llvmpipe && (DETECT_ARCH_AARCH64 || util_get_cpu_caps()->has_fma)) {
    nir_options_->lower_ffma32 = nir_options_->lower_ffma64 = false;
  }
  // zink leaves unrolling to Vulkan, but by then a private array has become memory. radeonsi
  // unrolls so far that it spills.
  if (!caps_.cpu) nir_options_->max_unroll_iterations = 32;
}

Screen::~Screen() = default;

std::optional<LibraryUse> Screen::use() const {
  static LibraryUse::Kind driving;
  if (caps_.cpu) return std::nullopt;
  return std::optional<LibraryUse>(std::in_place, driving);
}

Pipe& Screen::shared_pipe() {
  std::call_once(pipe_made_, [&] {
    const auto in_use = use();
    pipe_ = std::make_unique<Pipe>(*this);
  });
  return *pipe_;
}

const CopyKernel& Screen::copy_kernel() {
  std::call_once(copy_kernel_made_, [&] { copy_kernel_ = std::make_unique<CopyKernel>(*this); });
  return *copy_kernel_;
}

void Screen::finalize(nir_shader* shader) const {
  if (caps_.driver != Driver::lanepipe) RUN_PASS(provide_private_memory, shader);
  if (caps_.driver == Driver::radeonsi) lower_for_radeonsi(shader);
  if (caps_.driver == Driver::zink) lower_for_zink(shader, caps_);
  if (caps_.driver == Driver::llvmpipe) RUN_PASS(keep_private_memory_off_stack, shader);
  if (!pipe()->finalize_nir) return;
  const std::unique_ptr<char, void (*)(void*)> error(pipe()->finalize_nir(pipe(), shader),
                                                     std::free);
  if (error) throw Failure(error.get());
}

bool Screen::can_sample(pipe_format format, Shape shape) const {
  return pipe()->is_format_supported(pipe(), format, target_of(shape), 0, 0,
                                     PIPE_BIND_SAMPLER_VIEW);
}

bool Screen::can_store(pipe_format format, Shape shape) const {
  // iris keeps alpha in a red channel, and moves it only when it samples.
  if (caps_.driver == Driver::iris && util_format_is_alpha(format)) return false;
  return pipe()->is_format_supported(pipe(), format, target_of(shape), 0, 0,
                                     PIPE_BIND_SHADER_IMAGE);
}

uint64_t Screen::timestamp() const {
  const auto in_use = use();
  return caps_.cpu ? os_time_get_nano() : pipe()->get_timestamp(pipe());
}

}  // namespace trefoil::gallium
