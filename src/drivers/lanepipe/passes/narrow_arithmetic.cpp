#include <algorithm>
#include <array>

#include "drivers/lanepipe/instructions.h"
#include "drivers/lanepipe/passes/passes.h"
#include "drivers/lanepipe/passes/rewrite.h"

namespace trefoil::lanepipe {
namespace {

// Bounds the work on expressions that share their operands many times over.
constexpr unsigned deepest_narrowing = 6;

// Whether the low bits of the result depend only on the low bits of the operands.
bool keeps_low_bits(nir_op operation) {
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

bool is_resizing(nir_op operation, nir_alu_type type) {
  const nir_op_info& info = nir_op_infos[operation];
  return info.is_conversion && nir_alu_type_get_base_type(info.input_types[0]) == type &&
         nir_alu_type_get_base_type(info.output_type) == type;
}

bool is_resizing(nir_op operation) {
  return is_resizing(operation, nir_type_int) || is_resizing(operation, nir_type_uint);
}

// The low bits of `value` from narrower operations, or null if they have to be cut from the whole.
nir_def* narrowed(nir_builder* b, nir_scalar value, unsigned bits, unsigned depth) {
  if (depth == deepest_narrowing) return nullptr;
  const auto low_bits = [&](unsigned index) {
    nir_def* low = narrowed(b, operand(value, index), bits, depth + 1);
    return low ? low : nir_u2uN(b, value_of(b, operand(value, index)), bits);
  };
  const nir_op operation = operation_of(value);
  if (is_resizing(operation)) {
    nir_def* original = value_of(b, operand(value, 0));
    return is_resizing(operation, nir_type_int) ? nir_i2iN(b, original, bits)
                                                : nir_u2uN(b, original, bits);
  }
  if (operation == nir_op_ishl && nir_scalar_is_const(operand(value, 1))) {
    const unsigned shift = nir_scalar_as_uint(operand(value, 1)) % value.def->bit_size;
    return shift < bits ? nir_ishl_imm(b, low_bits(0), shift) : nir_imm_intN_t(b, 0, bits);
  }
  if (operation == nir_op_bcsel && bits < 32) {
    nir_def* first = low_bits(1);
    nir_def* second = low_bits(2);
    return nir_bcsel(b, value_of(b, operand(value, 0)), first, second);
  }
  if (!keeps_low_bits(operation)) return nullptr;
  nir_def* first = low_bits(0);
  nir_def* second = nir_op_infos[operation].num_inputs > 1 ? low_bits(1) : nullptr;
  return nir_build_alu(b, operation, first, second, nullptr, nullptr);
}

// C widens bytes and shorts before all arithmetic. Undoing that pays if nothing is left to cut.
bool was_only_promoted(nir_scalar value, unsigned bits, unsigned depth = 0) {
  if (nir_scalar_is_const(value)) return true;
  const nir_op operation = operation_of(value);
  if (is_resizing(operation)) return operand(value, 0).def->bit_size <= bits;
  // No instruction multiplies bytes.
  const bool multiplies = operation == nir_op_imul || operation == nir_op_amul;
  if (depth + 1 == deepest_narrowing || (multiplies && bits == 8) ||
      (operation != nir_op_bcsel && !keeps_low_bits(operation))) {
    return false;
  }
  for (unsigned index = operation == nir_op_bcsel; index < nir_op_infos[operation].num_inputs;
       ++index) {
    if (!was_only_promoted(operand(value, index), bits, depth + 1)) return false;
  }
  return true;
}

bool is_comparison(nir_op operation) {
  return operation == nir_op_ieq || operation == nir_op_ine || operation == nir_op_ilt ||
         operation == nir_op_ige || operation == nir_op_ult || operation == nir_op_uge;
}

// Of a byte or a short without a sign, that is widened only to be compared.
unsigned bits_before_comparing(nir_scalar value) {
  if (operation_of(value) != nir_op_u2u32 || operand(value, 0).def->bit_size >= 32) return 0;
  nir_foreach_use(use, value.def) {
    const nir_instr* user = nir_src_parent_instr(use);
    if (user->type != nir_instr_type_alu || !is_comparison(nir_instr_as_alu(user)->op)) return 0;
  }
  return operand(value, 0).def->bit_size;
}

nir_def* narrow_comparison(nir_builder* b, const nir_alu_instr* test) {
  const std::array sides{operand(test, 0), operand(test, 1)};
  const unsigned bits = std::max(bits_before_comparing(sides[0]), bits_before_comparing(sides[1]));
  const auto fits = [&](nir_scalar side) {
    return nir_scalar_is_const(side) ? nir_scalar_as_uint(side) >> bits == 0
                                     : bits_before_comparing(side) == bits;
  };
  if (bits == 0 || !std::ranges::all_of(sides, fits)) return nullptr;
  nir_def* first = nir_u2uN(b, value_of(b, sides[0]), bits);
  nir_def* second = nir_u2uN(b, value_of(b, sides[1]), bits);
  const nir_op operation = test->op == nir_op_ilt   ? nir_op_ult
                           : test->op == nir_op_ige ? nir_op_uge
                                                    : test->op;
  return nir_build_alu2(b, operation, first, second);
}

}  // namespace

bool narrow_arithmetic(nir_shader* shader) {
  return replace_values(shader, [](nir_builder* b, nir_instr* instruction) -> nir_def* {
    if (instruction->type != nir_instr_type_alu) return nullptr;
    const auto* alu = nir_instr_as_alu(instruction);
    if (alu->def.num_components != 1) return nullptr;
    if (is_comparison(alu->op)) return narrow_comparison(b, alu);
    const unsigned bits = alu->def.bit_size;
    if (!is_resizing(alu->op) || nir_src_bit_size(alu->src[0].src) <= bits) return nullptr;
    if (bits < 32 && !was_only_promoted(operand(alu, 0), bits)) return nullptr;
    return narrowed(b, operand(alu, 0), bits, 0);
  });
}

}  // namespace trefoil::lanepipe
