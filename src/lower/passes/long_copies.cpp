#include <algorithm>
#include <bit>

#include "lower/passes/passes.h"

namespace trefoil::lower {
namespace {

constexpr uint64_t longest_straight_copy = 1024;  // In bytes.

uint32_t alignment_of(nir_deref_instr* deref) {
  uint32_t multiple = 1;
  uint32_t offset = 0;
  if (!nir_get_explicit_deref_align(deref, true, &multiple, &offset)) return 1;
  return nir_combined_align(multiple, offset);
}

void build_loop(nir_builder* b, nir_deref_instr* to, nir_deref_instr* from, uint64_t size) {
  const uint32_t step = 1U << std::countr_zero(size | alignment_of(to) | alignment_of(from) | 4);
  const auto unit_at = [&](nir_deref_instr* deref, nir_def* index) {
    nir_deref_instr* first =
        nir_build_deref_cast(b, &deref->def, deref->modes, glsl_uintN_t_type(step * 8), step);
    first->cast.align_mul = step;
    return nir_build_deref_ptr_as_array(b, first, index);
  };
  build_for(b, nir_imm_int64(b, 0), nir_imm_intN_t(b, size / step, 64), nir_imm_int64(b, 1),
            [&](nir_def* index) {
              nir_store_deref(b, unit_at(to, index), nir_load_deref(b, unit_at(from, index)), 1);
            });
}

}  // namespace

bool lower_long_copies(nir_shader* shader) {
  bool progress = false;
  nir_foreach_function_impl(function, shader) {
    nir_builder b = nir_builder_create(function);
    for (nir_instr* instruction : instructions_of(function, nir_instr_type_intrinsic)) {
      nir_intrinsic_instr* copy = nir_instr_as_intrinsic(instruction);
      if (copy->intrinsic != nir_intrinsic_memcpy_deref || !nir_src_is_const(copy->src[2]) ||
          nir_src_as_uint(copy->src[2]) <= longest_straight_copy) {
        continue;
      }
      b.cursor = nir_before_instr(instruction);
      build_loop(&b, nir_src_as_deref(copy->src[0]), nir_src_as_deref(copy->src[1]),
                 nir_src_as_uint(copy->src[2]));
      nir_instr_remove(instruction);
      nir_metadata_preserve(function, nir_metadata_none);
      progress = true;
    }
  }
  return progress;
}

}  // namespace trefoil::lower
