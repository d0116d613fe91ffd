#include "drivers/lanepipe/instructions.h"
#include "drivers/lanepipe/passes/passes.h"
#include "drivers/lanepipe/passes/rewrite.h"

namespace trefoil::lanepipe {
namespace {

// Bounds the work on expressions that share their operands many times over.
constexpr unsigned deepest_narrowing = 6;

// Whether the low half of the result depends only on the low halves of the operands.
bool keeps_low_half(nir_op operation) {
  switch (operation) {
    case nir_op_iadd:
    case nir_op_imul:
    case nir_op_amul:
    case nir_op_ineg:
    case nir_op_iand:
    case nir_op_ior:
    case nir_op_ixor:
    case nir_op_inot: return true;
    default: return false;
  }
}

// The low half of `value` from narrower operations, or null if it has to be cut from the whole.
nir_def* narrowed(nir_builder* b, nir_scalar value, unsigned depth) {
  if (depth == deepest_narrowing) return nullptr;
  const auto low_half = [&](unsigned index) {
    nir_def* low = narrowed(b, operand(value, index), depth + 1);
    return low ? low : nir_u2u32(b, value_of(b, operand(value, index)));
  };
  const nir_op operation = operation_of(value);
  if (operation == nir_op_u2u64) return nir_u2u32(b, value_of(b, operand(value, 0)));
  if (operation == nir_op_i2i64) return nir_i2i32(b, value_of(b, operand(value, 0)));
  if (operation == nir_op_ishl && nir_scalar_is_const(operand(value, 1))) {
    const unsigned shift = nir_scalar_as_uint(operand(value, 1)) % 64;
    return shift < 32 ? nir_ishl_imm(b, low_half(0), shift) : nir_imm_int(b, 0);
  }
  if (!keeps_low_half(operation)) return nullptr;
  nir_def* first = low_half(0);
  nir_def* second = nir_op_infos[operation].num_inputs > 1 ? low_half(1) : nullptr;
  return nir_build_alu(b, operation, first, second, nullptr, nullptr);
}

}  // namespace

bool narrow_arithmetic(nir_shader* shader) {
  return replace_values(shader, [](nir_builder* b, nir_instr* instruction) -> nir_def* {
    if (instruction->type != nir_instr_type_alu) return nullptr;
    const auto* cut = nir_instr_as_alu(instruction);
    if (cut->op != nir_op_u2u32 && cut->op != nir_op_i2i32) return nullptr;
    if (cut->def.num_components != 1 || nir_src_bit_size(cut->src[0].src) != 64) return nullptr;
    return narrowed(b, operand(cut, 0), 0);
  });
}

}  // namespace trefoil::lanepipe
