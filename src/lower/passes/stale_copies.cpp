// nir_opt_copy_prop_vars() reads from the source of a copy in place of its destination, and goes on
// doing so after that source has changed. Loads and stores are safe from it. The other copies stay,
// so that a struct argument is indexed where it is.

#include <unordered_set>

#include "lower/passes/passes.h"

namespace trefoil::lower {
namespace {

using Variables = std::unordered_set<const nir_variable*>;

bool may_change(nir_deref_instr* source, const Variables& changing) {
  if (nir_deref_mode_must_be(source, nir_var_read_only_modes)) return false;
  const nir_variable* variable = nir_deref_instr_get_variable(source);
  return variable == nullptr || variable->data.mode != nir_var_function_temp ||
         changing.contains(variable);
}

// After a store to part of a copied vector, Mesa reads its pointers to the copy's source as the
// other elements' values. That cannot happen to a copy of a whole array.
bool is_one_vector(const nir_deref_instr* destination) {
  for (const nir_deref_instr* step = destination; step; step = nir_deref_instr_parent(step)) {
    if (step->deref_type == nir_deref_type_array_wildcard) return false;
  }
  return glsl_type_is_vector(destination->type);
}

}  // namespace

// Backwards, so that at each copy it is known what is written after it.
bool expand_stale_copies(nir_shader* shader) {
  bool progress = false;
  nir_foreach_function_impl(function, shader) {
    nir_builder b = nir_builder_create(function);
    Variables changing = escaping_variables(function);
    const std::vector<nir_instr*> accesses = instructions_of(function, nir_instr_type_intrinsic);
    for (auto access = accesses.rbegin(); access != accesses.rend(); ++access) {
      nir_intrinsic_instr* write = nir_instr_as_intrinsic(*access);
      const bool is_copy = write->intrinsic == nir_intrinsic_copy_deref;
      if (!is_copy && write->intrinsic != nir_intrinsic_store_deref) continue;
      changing.insert(nir_intrinsic_get_var(write, 0));
      if (!is_copy || !(is_one_vector(nir_src_as_deref(write->src[0])) ||
                        may_change(nir_src_as_deref(write->src[1]), changing))) {
        continue;
      }
      nir_lower_deref_copy_instr(&b, write);
      nir_instr_remove(*access);
      nir_metadata_preserve(function, nir_metadata_control_flow);
      progress = true;
    }
  }
  return progress;
}

}  // namespace trefoil::lower
