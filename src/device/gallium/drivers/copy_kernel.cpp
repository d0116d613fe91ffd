#include "device/gallium/drivers/copy_kernel.h"

#include <algorithm>
#include <array>

#include "compiler/nir/nir_builder.h"
#include "device/gallium/slabs.h"
#include "device/screen.h"

namespace trefoil::device {
namespace {

// Every Vulkan device takes groups of this size.
constexpr uint32_t group_size = 128;

struct Side {
  uint64_t address;
  uint64_t row_pitch;
  uint64_t slice_pitch;
};

struct Arguments {
  Side to;
  Side from;
  uint32_t count;  // Of units, as is the width.
  uint32_t width;
  uint32_t height;
  uint32_t padding;
};

nir_def* argument(nir_builder* b, unsigned bits, size_t offset) {
  return _nir_build_load_ubo(b, 1, bits, nir_imm_int(b, 0), nir_imm_int(b, int(offset)),
                             {.align_mul = bits / 8, .range = sizeof(Arguments)});
}

// Of the unit with that number, on the side whose arguments begin at `side`.
nir_def* address_of(nir_builder* b, size_t side, nir_def* number, unsigned unit, bool has_rows) {
  nir_def* address = argument(b, 64, side + offsetof(Side, address));
  if (has_rows) {
    nir_def* width = argument(b, 32, offsetof(Arguments, width));
    nir_def* height = argument(b, 32, offsetof(Arguments, height));
    nir_def* rows = nir_udiv(b, number, width);
    nir_def* slices = nir_udiv(b, rows, height);
    const auto advance = [&](nir_def* steps, size_t pitch) {
      address =
          nir_iadd(b, address, nir_imul(b, nir_u2u64(b, steps), argument(b, 64, side + pitch)));
    };
    advance(nir_isub(b, rows, nir_imul(b, slices, height)), offsetof(Side, row_pitch));
    advance(slices, offsetof(Side, slice_pitch));
    number = nir_isub(b, number, nir_imul(b, rows, width));
  }
  return nir_iadd(b, address, nir_u2u64(b, nir_imul_imm(b, number, unit)));
}

nir_shader* build_kernel(const Screen& screen, unsigned unit, bool has_rows) {
  nir_builder builder =
      nir_builder_init_simple_shader(MESA_SHADER_KERNEL, &screen.nir_options(), "copy");
  nir_builder* b = &builder;
  std::ranges::copy(std::array{group_size, 1U, 1U}, b->shader->info.workgroup_size);
  b->shader->info.cs.ptr_size = 64;
  b->shader->info.num_ubos = 1;
  b->shader->num_uniforms = sizeof(Arguments);  // radeonsi reads zeros beyond it.

  nir_def* id = nir_channel(b, nir_load_global_invocation_id(b, 32), 0);
  nir_push_if(b, nir_ult(b, id, argument(b, 32, offsetof(Arguments, count))));
  nir_def* to = address_of(b, offsetof(Arguments, to), id, unit, has_rows);
  nir_def* from = address_of(b, offsetof(Arguments, from), id, unit, has_rows);
  const unsigned element = std::min(unit, 4U);
  nir_store_global(b, to, unit, nir_load_global(b, from, unit, unit / element, 8 * element), 0xf);
  nir_pop_if(b, nullptr);
  const nir_lower_compute_system_values_options ids{};
  nir_lower_compute_system_values(b->shader, &ids);
  if (!screen.nir_options().late_lower_int64) nir_lower_int64(b->shader);
  screen.finalize(b->shader);
  return b->shader;
}

}  // namespace

const ComputeState& CopyKernel::state(size_t unit_index, bool has_rows) const {
  Form& form = forms_.at(unit_index).at(has_rows);
  std::call_once(form.made, [&] {
    form.state = std::make_unique<ComputeState>(
        screen_, build_kernel(screen_, units.at(unit_index), has_rows));
  });
  return *form.state;
}

void CopyKernel::run(Stream& stream, const Place& to, const Place& from, const Extent& size) const {
  uint64_t multiples = to.address.offset | from.address.offset | size[0];
  if (size[1] > 1) multiples |= to.row_pitch | from.row_pitch;
  if (size[2] > 1) multiples |= to.slice_pitch | from.slice_pitch;
  const auto* unit =
      std::ranges::find_if(units, [&](unsigned each) { return multiples % each == 0; });
  const ComputeState& code = state(unit - units.begin(), size[1] * size[2] > 1);
  // The kernel's offset in a row has 32 bits.
  const uint64_t most =
      std::min(uint64_t{screen_.caps().max_grid[0]} * group_size * *unit, uint64_t{1} << 31);
  for_each_slab(size, most, [&](const Extent& by, const Extent& slab) {
    const auto width = uint32_t(slab[0] / *unit);
    Arguments arguments{.to = {0, to.row_pitch, to.slice_pitch},
                        .from = {0, from.row_pitch, from.slice_pitch},
                        .count = uint32_t(width * slab[1] * slab[2]),
                        .width = width,
                        .height = uint32_t(slab[1])};
    const std::array globals{
        GlobalBinding{offsetof(Arguments, to), moved(to, by).address, true},
        GlobalBinding{offsetof(Arguments, from), moved(from, by).address, false}};
    stream.launch({.state = &code,
                   .arguments = std::as_writable_bytes(std::span(&arguments, 1)),
                   .globals = globals,
                   .block = {group_size, 1, 1},
                   .grid = {DIV_ROUND_UP(arguments.count, group_size), 1, 1}});
  });
}

}  // namespace trefoil::device
