#include <bit>

#include "lower/passes/passes.h"

namespace trefoil::lower {

bool divide_by_shifts(nir_shader* shader) {
  return rewrite_all<nir_alu_instr, nir_instr_type_alu>(shader, [](nir_builder* b,
                                                                   nir_alu_instr* division) {
    if (division->op != nir_op_idiv || division->def.num_components != 1 ||
        !nir_src_is_const(division->src[1].src)) {
      return false;
    }
    const int64_t divisor = nir_src_comp_as_int(division->src[1].src, division->src[1].swizzle[0]);
    if (divisor < 2 || !std::has_single_bit(uint64_t(divisor))) return false;
    nir_def* dividend = nir_ssa_for_alu_src(b, division, 0);
    nir_def* towards_zero =
        nir_bcsel(b, nir_ilt_imm(b, dividend, 0), nir_iadd_imm(b, dividend, divisor - 1), dividend);
    nir_def_replace(&division->def,
                    nir_ishr_imm(b, towards_zero, std::countr_zero(uint64_t(divisor))));
    return true;
  });
}

}  // namespace trefoil::lower
