#include <algorithm>

#include "lower/passes/passes.h"

namespace trefoil::lower {
namespace {

bool is_overrunning_copy(const nir_intrinsic_instr* copy) {
  return copy->intrinsic == nir_intrinsic_memcpy_deref &&
         (!nir_src_is_const(copy->src[2]) ||
          nir_src_as_uint(copy->src[2]) > glsl_get_cl_size(nir_src_as_deref(copy->src[0])->type));
}

// Mesa takes a copy to `&array[0]` to write that element alone, whatever its size. The casts that
// tell it otherwise cannot stay, since nir_opt_memcpy() would remove them in every round.
std::vector<nir_deref_instr*> widen_overrunning_copies(nir_shader* shader) {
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
  return casts;
}

// The flags of a load's source, or of the destination of a store or a copy. Otherwise null.
int* access_flags(nir_intrinsic_instr* access) {
  const bool is_copy = access->intrinsic == nir_intrinsic_copy_deref;
  if (!is_copy && access->intrinsic != nir_intrinsic_load_deref &&
      access->intrinsic != nir_intrinsic_store_deref) {
    return nullptr;
  }
  const uint8_t* places = nir_intrinsic_infos[access->intrinsic].index_map;
  return &access
              ->const_index[places[is_copy ? NIR_INTRINSIC_DST_ACCESS : NIR_INTRINSIC_ACCESS] - 1];
}

bool is_private(const nir_variable* variable) {
  return variable->data.mode == nir_var_function_temp;
}

// After a store to a private variable, Mesa still trusts what it knows of `*p` where `p` is, say,
// `c ? &a : &b`. It remembers nothing of a volatile access. Returns the flags to clear afterwards.
std::vector<int*> hide_unknown_private_accesses(nir_shader* shader) {
  std::vector<int*> hidden;
  nir_foreach_function_impl(function, shader) {
    if (std::ranges::none_of(escaping_variables(function), is_private)) continue;
    for (nir_instr* instruction : instructions_of(function, nir_instr_type_intrinsic)) {
      nir_intrinsic_instr* access = nir_instr_as_intrinsic(instruction);
      int* flags = access_flags(access);
      if (flags == nullptr || (*flags & ACCESS_VOLATILE) != 0) continue;
      const nir_deref_instr* pointer = nir_src_as_deref(access->src[0]);
      if (!nir_deref_mode_may_be(pointer, nir_var_function_temp) || root_variable(pointer))
        continue;
      *flags |= ACCESS_VOLATILE;
      hidden.push_back(flags);
    }
  }
  return hidden;
}

}  // namespace

bool forward_stores(nir_shader* shader) {
  const std::vector<int*> hidden = hide_unknown_private_accesses(shader);
  const std::vector<nir_deref_instr*> casts = widen_overrunning_copies(shader);
  const bool progress = nir_opt_copy_prop_vars(shader);
  for (nir_deref_instr* cast : casts) nir_def_replace(&cast->def, cast->parent.ssa);
  for (int* flags : hidden) *flags &= ~ACCESS_VOLATILE;
  return progress;
}

}  // namespace trefoil::lower
