// What is left in private memory by now has indices that are not known. A Vulkan compiler keeps a
// small array in registers all the same, and compares each index with every place.

#include "device/vulkan/passes/passes.h"

namespace trefoil::device::vulkan {
namespace {

// With more, fewer groups would fit a compute unit.
constexpr uint32_t most_bytes = 64;
constexpr uint32_t word_size = 4;

bool is_private(const nir_intrinsic_instr* access) {
  return access->intrinsic == nir_intrinsic_load_scratch ||
         access->intrinsic == nir_intrinsic_store_scratch;
}

nir_def* value_of(nir_intrinsic_instr* access) {
  return access->intrinsic == nir_intrinsic_load_scratch ? &access->def : access->src[0].ssa;
}

}  // namespace

// The same word of all work-items lies side by side, so each has a bank of its own.
void move_private_to_local(nir_shader* shader, const Features& features) {
  const auto& group = shader->info.workgroup_size;
  const uint32_t items = group[0] * group[1] * group[2];
  const uint32_t start = shader->info.shared_size;
  const uint32_t end = align(start + align(shader->scratch_size, word_size) * items, widest_access);
  if (shader->scratch_size > most_bytes || end > features.local_bytes) return;
  unsigned sizes = 0;
  for_each_intrinsic(shader, [&](nir_intrinsic_instr* access) {
    if (is_private(access)) sizes |= value_of(access)->bit_size;
  });
  if (sizes != 8 * word_size) return;

  for_each_intrinsic(shader, [&](nir_intrinsic_instr* access) {
    if (!is_private(access)) return;
    nir_builder b = nir_builder_at(nir_before_instr(&access->instr));
    nir_def* first = nir_iadd(&b, nir_imul_imm(&b, nir_get_io_offset_src(access)->ssa, items),
                              nir_imul_imm(&b, nir_load_local_invocation_index(&b), word_size));
    nir_def* value = value_of(access);
    std::array<nir_def*, NIR_MAX_VEC_COMPONENTS> loaded{};
    for (unsigned index = 0; index < value->num_components; ++index) {
      nir_def* place = nir_iadd_imm(&b, first, start + index * word_size * items);
      if (value == &access->def) {
        loaded[index] = _nir_build_load_shared(&b, 1, 32, place, {.align_mul = word_size});
      } else {
        _nir_build_store_shared(&b, nir_channel(&b, value, index), place, {.align_mul = word_size});
      }
    }
    if (value == &access->def) {
      nir_def_rewrite_uses(value, nir_vec(&b, loaded.data(), value->num_components));
    }
    nir_instr_remove(&access->instr);
  });
  shader->info.shared_size = end;
  shader->scratch_size = 0;
}

}  // namespace trefoil::device::vulkan
