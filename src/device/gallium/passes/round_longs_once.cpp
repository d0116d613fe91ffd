#include "device/gallium/passes/passes.h"

namespace trefoil::device {

bool round_longs_once(nir_shader* shader) {
  const auto prepare = [](nir_builder* b, nir_alu_instr* conversion, void*) {
    const bool is_signed = conversion->op == nir_op_i2f32;
    nir_def* x = conversion->src[0].src.ssa;
    if ((!is_signed && conversion->op != nir_op_u2f32) || x->bit_size != 64) return false;
    b->cursor = nir_before_instr(&conversion->instr);
    // Rounded to odd, a large number fits a double, and still rounds to the same float.
    constexpr uint64_t beyond_double = (1 << 11) - 1;
    constexpr uint64_t exact = uint64_t{1} << 53;
    nir_def* sticky = nir_iadd_imm(b, nir_iand_imm(b, x, beyond_double), beyond_double);
    nir_def* odd = nir_iand_imm(b, nir_ior(b, x, sticky), ~beyond_double);
    nir_def* fits =
        is_signed ? nir_ult_imm(b, nir_iadd_imm(b, x, exact), 2 * exact) : nir_ult_imm(b, x, exact);
    nir_src_rewrite(&conversion->src[0].src, nir_bcsel(b, fits, x, odd));
    return true;
  };
  return nir_shader_alu_pass(shader, prepare, nir_metadata_control_flow, nullptr);
}

}  // namespace trefoil::device
