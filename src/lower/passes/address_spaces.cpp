#include <unordered_set>

#include "lower/passes/passes.h"

namespace trefoil::lower {
namespace {

// The address spaces of all that `pointer` can have been made from. Null has none.
unsigned source_modes(nir_def* pointer) {
  unsigned modes = 0;
  std::vector<nir_def*> pending{pointer};
  std::unordered_set<nir_def*> seen;
  while (!pending.empty()) {
    nir_def* value = pending.back();
    pending.pop_back();
    if (!seen.insert(value).second) continue;
    nir_instr* source = value->parent_instr;
    const nir_scalar scalar = nir_get_scalar(value, 0);
    if (source->type == nir_instr_type_deref) {
      const nir_deref_instr* deref = nir_instr_as_deref(source);
      if (util_is_power_of_two_nonzero(deref->modes)) {
        modes |= deref->modes;
      } else {
        pending.push_back(deref->parent.ssa);
      }
    } else if (source->type == nir_instr_type_phi) {
      nir_foreach_phi_src(incoming, nir_instr_as_phi(source)) pending.push_back(incoming->src.ssa);
    } else if (nir_scalar_is_alu(scalar) && nir_scalar_alu_op(scalar) == nir_op_bcsel) {
      pending.push_back(nir_instr_as_alu(source)->src[1].src.ssa);
      pending.push_back(nir_instr_as_alu(source)->src[2].src.ssa);
    } else if (!nir_scalar_is_undef(scalar) &&
               !(nir_scalar_is_const(scalar) && nir_scalar_as_uint(scalar) == 0)) {
      return nir_var_mem_generic;
    }
  }
  return modes;
}

}  // namespace

// nir_opt_deref() hands the result on to the derefs that follow the cast.
bool infer_address_spaces(nir_shader* shader) {
  return rewrite_derefs(shader, [](nir_builder*, nir_deref_instr* cast) noexcept {
    if (cast->deref_type != nir_deref_type_cast || util_is_power_of_two_nonzero(cast->modes)) {
      return false;
    }
    const unsigned modes = cast->modes & source_modes(cast->parent.ssa);
    if (modes == 0 || modes == cast->modes) return false;
    cast->modes = static_cast<nir_variable_mode>(modes);
    return true;
  });
}

}  // namespace trefoil::lower
