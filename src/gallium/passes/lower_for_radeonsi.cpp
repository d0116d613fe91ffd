#include "gallium/passes/passes.h"

namespace trefoil::gallium {

// It packs pairs of 16-bit operations, and its LLVM back end has no such high product.
void lower_for_radeonsi(nir_shader* shader) {
  const auto wider_size = [](const nir_instr* instruction, void*) {
    if (instruction->type != nir_instr_type_alu) return 0U;
    const nir_alu_instr* alu = nir_instr_as_alu(instruction);
    const bool high = alu->op == nir_op_imul_high || alu->op == nir_op_umul_high;
    return high && alu->def.bit_size < 32 ? 32U : 0U;
  };
  nir_lower_bit_size(shader, wider_size, nullptr);
}

}  // namespace trefoil::gallium
