// To expand a copy, Mesa rebuilds its pointers without the casts that keep the type. In
// `(&corners.first)[i]` only such a cast says how far apart the elements are. So the offset becomes
// an index into an array of no stated length.

#include "lower/passes/passes.h"

namespace trefoil::lower {
namespace {

bool needs_its_cast(const nir_deref_instr* element) {
  if (element->deref_type != nir_deref_type_ptr_as_array) return false;
  nir_deref_instr* base = nir_deref_instr_parent(element);
  while (base->deref_type == nir_deref_type_cast && nir_deref_cast_is_trivial(base)) {
    base = nir_deref_instr_parent(base);
  }
  return base->deref_type == nir_deref_type_var || base->deref_type == nir_deref_type_struct;
}

bool keep_strides(nir_builder* b, nir_deref_instr* pointer) {
  bool progress = false;
  for (; pointer != nullptr; pointer = nir_deref_instr_parent(pointer)) {
    if (!needs_its_cast(pointer)) continue;
    b->cursor = nir_before_instr(&pointer->instr);
    const glsl_type* type = glsl_array_type(pointer->type, 0, glsl_get_cl_size(pointer->type));
    nir_deref_instr* array = nir_build_deref_cast(b, pointer->parent.ssa, pointer->modes, type, 0);
    nir_def_replace(&pointer->def, &nir_build_deref_array(b, array, pointer->arr.index.ssa)->def);
    pointer = array;
    progress = true;
  }
  return progress;
}

}  // namespace

bool keep_strides_of_copies(nir_shader* shader) {
  return rewrite_intrinsics(shader, [](nir_builder* b, nir_intrinsic_instr* copy) noexcept {
    if (copy->intrinsic != nir_intrinsic_copy_deref) return false;
    const bool progress = keep_strides(b, nir_src_as_deref(copy->src[0]));
    return keep_strides(b, nir_src_as_deref(copy->src[1])) || progress;
  });
}

}  // namespace trefoil::lower
