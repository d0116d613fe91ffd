#include "lower/passes/passes.h"

namespace trefoil::lower {
namespace {

bool is_overrunning_copy(const nir_intrinsic_instr* copy) {
  return copy->intrinsic == nir_intrinsic_memcpy_deref &&
         (!nir_src_is_const(copy->src[2]) ||
          nir_src_as_uint(copy->src[2]) > glsl_get_cl_size(nir_src_as_deref(copy->src[0])->type));
}

}  // namespace

// Mesa takes a copy to `&array[0]` to write that element alone, whatever its size. The casts that
// tell it otherwise cannot stay, since nir_opt_memcpy() would remove them in every round.
bool forward_stores(nir_shader* shader) {
  std::vector<nir_deref_instr*> casts;
  nir_foreach_function_impl(function, shader) {
    for (nir_instr* instruction : instructions_of(function, nir_instr_type_intrinsic)) {
      nir_intrinsic_instr* copy = nir_instr_as_intrinsic(instruction);
      if (!is_overrunning_copy(copy)) continue;
      nir_builder b = nir_builder_at(nir_before_instr(instruction));
      casts.push_back(as_bytes(&b, nir_src_as_deref(copy->src[0])));
      nir_src_rewrite(&copy->src[0], &casts.back()->def);
    }
  }
  const bool progress = nir_opt_copy_prop_vars(shader);
  for (nir_deref_instr* cast : casts) nir_def_replace(&cast->def, cast->parent.ssa);
  return progress;
}

}  // namespace trefoil::lower
