#include "drivers/lanepipe/instructions.h"
#include "drivers/lanepipe/passes/passes.h"
#include "drivers/lanepipe/passes/rewrite.h"

namespace trefoil::lanepipe {
namespace {

// Whether the comparison must hold for both operands of `joined`, or for either, to hold for it.
// `joined` is on the comparison's left if `side` is zero.
std::optional<bool> needs_both(const nir_alu_instr* test, unsigned side) {
  const nir_op joined = operation_of(operand(test, side));
  const bool greatest = joined == nir_op_imax || joined == nir_op_umax;
  const bool is_signed = joined == nir_op_imin || joined == nir_op_imax;
  if (!greatest && !is_signed && joined != nir_op_umin) return std::nullopt;
  const bool less = test->op == (is_signed ? nir_op_ilt : nir_op_ult);
  if (less || test->op == (is_signed ? nir_op_ige : nir_op_uge)) {
    return greatest == (less == (side == 0));
  }
  const nir_scalar other = operand(test, 1 - side);
  if (is_signed || !nir_scalar_is_const(other) || nir_scalar_as_uint(other) != 0 ||
      (test->op != nir_op_ieq && test->op != nir_op_ine)) {
    return std::nullopt;
  }
  return greatest == (test->op == nir_op_ieq);
}

// NIR tests the low bits of a long in its low half, which in a vector takes shuffles to get at.
nir_def* test_whole(nir_builder* b, const nir_alu_instr* test) {
  const nir_scalar bits = operand(test, 0);
  if ((test->op != nir_op_ieq && test->op != nir_op_ine) || operation_of(bits) != nir_op_iand ||
      operation_of(operand(bits, 0)) != nir_op_unpack_64_2x32_split_x ||
      !nir_scalar_is_const(operand(bits, 1)) || !nir_scalar_is_const(operand(test, 1))) {
    return nullptr;
  }
  nir_def* whole = nir_iand_imm(b, value_of(b, operand(operand(bits, 0), 0)),
                                nir_scalar_as_uint(operand(bits, 1)));
  return nir_build_alu2(b, test->op, whole,
                        nir_imm_int64(b, int64_t(nir_scalar_as_uint(operand(test, 1)))));
}

// NIR turns `-x < c ? c : -x` into `-c < x ? c : -x`, which is no longer one instruction.
nir_def* compare_what_is_chosen(nir_builder* b, const nir_alu_instr* choice) {
  const nir_scalar test = operand(choice, 0);
  const nir_scalar negation = operand(choice, 2);
  if (operation_of(test) != nir_op_flt || operation_of(negation) != nir_op_fneg) return nullptr;
  for (unsigned side = 0; side < 2; ++side) {
    if (!nir_scalar_equal(operand(test, side), operand(negation, 0)) ||
        !nir_scalar_is_const(operand(test, 1 - side))) {
      continue;
    }
    nir_def* own = value_of(b, negation);
    nir_def* bound =
        nir_imm_floatN_t(b, -nir_scalar_as_float(operand(test, 1 - side)), own->bit_size);
    b->exact = true;
    nir_def* flipped = side == 0 ? nir_flt(b, bound, own) : nir_flt(b, own, bound);
    b->exact = false;
    return nir_bcsel(b, flipped, value_of(b, operand(choice, 1)), own);
  }
  return nullptr;
}

nir_def* split_instruction(nir_builder* b, nir_instr* instruction) {
  if (instruction->type != nir_instr_type_alu) return nullptr;
  const auto* test = nir_instr_as_alu(instruction);
  if (test->op == nir_op_bcsel) return compare_what_is_chosen(b, test);
  if (test->def.bit_size != 1 || nir_op_infos[test->op].num_inputs != 2) return nullptr;
  for (unsigned side = 0; side < 2; ++side) {
    const nir_scalar joined = operand(test, side);
    const auto both = needs_both(test, side);
    if (!both || !list_is_singular(&joined.def->uses)) continue;
    const auto compare = [&](unsigned index) {
      nir_def* own = value_of(b, operand(joined, index));
      nir_def* other = value_of(b, operand(test, 1 - side));
      return nir_build_alu2(b, test->op, side == 0 ? own : other, side == 0 ? other : own);
    };
    nir_def* first = compare(0);
    return nir_build_alu2(b, *both ? nir_op_iand : nir_op_ior, first, compare(1));
  }
  return test_whole(b, test);
}

}  // namespace

bool restore_comparisons(nir_shader* shader) {
  bool progress = false;
  // Three or more operands come apart one a round.
  while (replace_values(shader, split_instruction)) {
    nir_opt_dce(shader);
    progress = true;
  }
  return progress;
}

}  // namespace trefoil::lanepipe
