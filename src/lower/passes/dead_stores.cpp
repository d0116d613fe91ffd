#include "lower/passes/passes.h"

namespace trefoil::lower {
namespace {

// Null unless the instruction is a copy or an atomic operation.
nir_deref_instr* unseen_source(const nir_intrinsic_instr* access) {
  switch (access->intrinsic) {
    case nir_intrinsic_memcpy_deref: return nir_src_as_deref(access->src[1]);
    case nir_intrinsic_deref_atomic:
    case nir_intrinsic_deref_atomic_swap: return nir_src_as_deref(access->src[0]);
    default: return nullptr;
  }
}

}  // namespace

// Mesa's pass does not know that copies and atomic operations read memory, so while it runs each
// has a load before it.
bool remove_dead_stores(nir_shader* shader) {
  std::vector<nir_def*> loads;
  nir_foreach_function_impl(function, shader) {
    for (nir_instr* instruction : instructions_of(function, nir_instr_type_intrinsic)) {
      nir_deref_instr* source = unseen_source(nir_instr_as_intrinsic(instruction));
      if (source == nullptr) continue;
      nir_builder b = nir_builder_at(nir_before_instr(instruction));
      loads.push_back(nir_load_deref(&b, nir_build_deref_array_imm(&b, as_bytes(&b, source), 0)));
    }
  }
  const bool progress = nir_opt_dead_write_vars(shader);
  for (nir_def* load : loads) nir_instr_free_and_dce(load->parent_instr);
  return progress;
}

}  // namespace trefoil::lower
