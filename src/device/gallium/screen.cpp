#include "device/screen.h"

#include <algorithm>
#include <cstdlib>

#include "device/failure.h"
#include "device/gallium/driver.h"
#include "device/gallium/drivers/copy_kernel.h"
#include "device/gallium/passes/passes.h"
#include "device/gallium/pipe.h"
#include "device/gallium/side_transfers.h"
#include "device/gallium/targets.h"
#include "nir.h"
#include "nir/run_pass.h"
#include "pipe/p_screen.h"
#include "util/format/u_format.h"
#include "util/os_time.h"
#include "util/settings.h"

namespace trefoil::device {

Screen::Screen(const Driver& driver, Handle handle, std::optional<PciAddress> pci)
    : driver_(driver),
      handle_(std::move(handle)),
      caps_(read_caps(driver, pipe())),
      nir_options_(std::make_unique<nir_shader_compiler_options>(
          *static_cast<const nir_shader_compiler_options*>(
              pipe()->get_compiler_options(pipe(), PIPE_SHADER_IR_NIR, PIPE_SHADER_COMPUTE)))) {
  // As the first use, this puts our exit handler before those of the Vulkan driver.
  const auto in_use = use();
  caps_.pci = pci;
  driver.amend_options(*nir_options_);
}

Screen::~Screen() = default;

std::optional<Working> Screen::use() const {
  static LibraryUse driving;
  if (caps_.cpu) return std::nullopt;
  return std::optional<Working>(std::in_place, driving);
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
  if (DETECT_ARCH_AARCH64 && caps_.cpu) RUN_PASS(round_longs_once, shader);
  driver_.lower(shader, caps_);
  if (pipe()->finalize_nir) {
    const std::unique_ptr<char, void (*)(void*)> error(pipe()->finalize_nir(pipe(), shader),
                                                       std::free);
    if (error) throw CodeFailure(error.get());
  }
  driver_.lower_last(shader);
}

std::string Screen::remarks(nir_shader* shader) const { return driver_.remarks(shader); }

std::string Screen::assembly(nir_shader* shader) const { return driver_.assembly(shader); }

uint32_t Screen::largest_group(uint64_t private_bytes) const {
  return driver_.largest_group(std::min(private_bytes, caps_.private_memory), caps_);
}

bool Screen::can_sample(pipe_format format, TextureShape shape) const {
  return pipe()->is_format_supported(pipe(), format, target_of(shape), 0, 0,
                                     PIPE_BIND_SAMPLER_VIEW);
}

bool Screen::can_store(pipe_format format, TextureShape shape) const {
  if (!driver_.quirks().stores_alpha_images && util_format_is_alpha(format)) return false;
  return pipe()->is_format_supported(pipe(), format, target_of(shape), 0, 0,
                                     PIPE_BIND_SHADER_IMAGE);
}

bool Screen::copies_aside() const { return driver_.quirks().has_copy_queues; }

void Screen::copy_aside(Address to, Address from, uint64_t size) {
  shared_pipe().side_transfers().copy(to, from, size);
}

void Screen::raise_clock() const {
  if (settings().wakes_gpu) driver_.raise_clock(caps_);
}

uint64_t Screen::timestamp() const {
  const auto in_use = use();
  return caps_.cpu ? os_time_get_nano() : pipe()->get_timestamp(pipe());
}

}  // namespace trefoil::device
