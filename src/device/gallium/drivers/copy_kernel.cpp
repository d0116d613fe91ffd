#include "device/gallium/drivers/copy_kernel.h"

#include <algorithm>
#include <array>

#include "compiler/nir/nir_builder.h"
#include "device/screen.h"
#include "device/stream.h"

namespace trefoil::device {
namespace {

// Every Vulkan device takes groups of this size.
constexpr uint32_t group_size = 128;

struct Arguments {
  uint64_t to;
  uint64_t from;
  uint64_t size;
};

nir_def* argument(nir_builder* b, int offset) {
  return _nir_build_load_ubo(b, 1, 64, nir_imm_int(b, 0), nir_imm_int(b, offset),
                             {.align_mul = sizeof(uint64_t), .range = sizeof(Arguments)});
}

nir_shader* build_kernel(const Screen& screen, unsigned step) {
  nir_builder builder =
      nir_builder_init_simple_shader(MESA_SHADER_KERNEL, &screen.nir_options(), "copy");
  nir_builder* b = &builder;
  std::ranges::copy(std::array{group_size, 1U, 1U}, b->shader->info.workgroup_size);
  b->shader->info.cs.ptr_size = 64;
  b->shader->info.num_ubos = 1;
  b->shader->num_uniforms = sizeof(Arguments);  // radeonsi reads zeros beyond it.

  nir_def* id = nir_channel(b, nir_load_global_invocation_id(b, 32), 0);
  nir_def* offset = nir_u2u64(b, nir_imul_imm(b, id, step));
  nir_push_if(b, nir_ult(b, offset, argument(b, offsetof(Arguments, size))));
  nir_def* to = nir_iadd(b, argument(b, offsetof(Arguments, to)), offset);
  nir_def* from = nir_iadd(b, argument(b, offsetof(Arguments, from)), offset);
  const unsigned element = std::min(step, 4U);
  nir_store_global(b, to, step, nir_load_global(b, from, step, step / element, 8 * element), 0xf);
  nir_pop_if(b, nullptr);
  screen.finalize(b->shader);
  return b->shader;
}

}  // namespace

CopyKernel::CopyKernel(Screen& screen)
    : by_units_(screen, build_kernel(screen, unit)), by_bytes_(screen, build_kernel(screen, 1)) {}

void CopyKernel::run(Stream& stream, Address to, Address from, uint64_t size) const {
  const bool aligned = (to.offset | from.offset | size) % unit == 0;
  const uint64_t group_bytes = group_size * (aligned ? unit : 1);
  // The kernel's offset has 32 bits.
  const uint64_t most =
      std::min(stream.screen().caps().max_grid[0] * group_bytes, uint64_t{1} << 31);
  for (uint64_t done = 0; done < size; done += most) {
    Arguments arguments{.size = std::min(size - done, most)};
    const std::array globals{GlobalBinding{offsetof(Arguments, to), to + done, true},
                             GlobalBinding{offsetof(Arguments, from), from + done, false}};
    stream.launch({.state = aligned ? &by_units_ : &by_bytes_,
                   .arguments = std::as_writable_bytes(std::span(&arguments, 1)),
                   .globals = globals,
                   .block = {group_size, 1, 1},
                   .grid = {uint32_t(DIV_ROUND_UP(arguments.size, group_bytes)), 1, 1}});
  }
}

}  // namespace trefoil::device
