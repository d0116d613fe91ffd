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

// Arithmetic on such pointers has 32 bits, so the end of `for (p = last; p >= first; --p)` wraps.
bool compare_offsets_as_signed(nir_shader* shader) {
  return rewrite_alus(shader, [](nir_builder* b, nir_alu_instr* alu) noexcept {
    if ((alu->op != nir_op_ult && alu->op != nir_op_uge && alu->op != nir_op_isub) ||
        alu->src[0].src.ssa->bit_size != 64 || alu->def.num_components != 1) {
      return false;
    }
    const unsigned modes = source_modes(alu->src[0].src.ssa);
    if ((modes != nir_var_function_temp && modes != nir_var_mem_shared) ||
        modes != source_modes(alu->src[1].src.ssa)) {
      return false;
    }
    nir_def* first = nir_u2u32(b, alu->src[0].src.ssa);
    nir_def* second = nir_u2u32(b, alu->src[1].src.ssa);
    nir_def_replace(&alu->def, alu->op == nir_op_isub  ? nir_i2i64(b, nir_isub(b, first, second))
                               : alu->op == nir_op_ult ? nir_ilt(b, first, second)
                                                       : nir_ige(b, first, second));
    return true;
  });
}

}  // namespace trefoil::lower
