#include "drivers/lanepipe/instructions.h"
#include "drivers/lanepipe/passes/passes.h"
#include "drivers/lanepipe/passes/rewrite.h"

namespace trefoil::lanepipe {
namespace {

constexpr unsigned deepest_offset = 8;

struct OffsetSum {
  nir_def* variable;
  uint64_t constant = 0;
};

// The index of a binary operation's constant operand.
std::optional<unsigned> constant_side(nir_scalar value) {
  if (nir_scalar_is_const(operand(value, 1))) return 1;
  if (nir_scalar_is_const(operand(value, 0)) && operation_of(value) != nir_op_ishl) return 0;
  return std::nullopt;
}

// A sum may be widened term by term only if it cannot have wrapped.
std::optional<OffsetSum> split_widened(nir_builder* b, nir_scalar widened) {
  const nir_scalar sum = operand(widened, 0);
  if (operation_of(sum) != nir_op_iadd) return std::nullopt;
  const auto side = constant_side(sum);
  if (!side) return std::nullopt;
  const nir_scalar rest = operand(sum, 1 - *side);
  const int64_t constant = nir_scalar_as_int(operand(sum, *side));
  const bool into_zero_bits =
      operation_of(rest) == nir_op_ishl && nir_scalar_is_const(operand(rest, 1)) && constant > 0 &&
      constant >> (nir_scalar_as_uint(operand(rest, 1)) % sum.def->bit_size) == 0;
  const bool promised = operation_of(widened) == nir_op_i2i64 &&
                        nir_instr_as_alu(sum.def->parent_instr)->no_signed_wrap;
  if (!into_zero_bits && !promised) return std::nullopt;
  return OffsetSum{nir_build_alu1(b, operation_of(widened), value_of(b, rest)), uint64_t(constant)};
}

OffsetSum split_offset(nir_builder* b, nir_scalar value, unsigned depth) {
  const OffsetSum whole{value_of(b, value)};
  const nir_op operation = depth < deepest_offset ? operation_of(value) : nir_op_mov;
  if (operation == nir_op_i2i64 || operation == nir_op_u2u64) {
    return split_widened(b, value).value_or(whole);
  }
  if (operation != nir_op_iadd && operation != nir_op_imul && operation != nir_op_ishl)
    return whole;

  const auto side = constant_side(value);
  if (!side && operation != nir_op_iadd) return whole;
  const OffsetSum rest = split_offset(b, operand(value, 1 - side.value_or(1)), depth + 1);
  if (!side) {
    const OffsetSum other = split_offset(b, operand(value, 1), depth + 1);
    if (rest.constant == 0 && other.constant == 0) return whole;
    return {nir_iadd(b, rest.variable, other.variable), rest.constant + other.constant};
  }
  const uint64_t constant = nir_scalar_as_uint(operand(value, *side));
  if (operation == nir_op_iadd) return {rest.variable, rest.constant + constant};
  if (rest.constant == 0) return whole;
  const uint64_t factor =
      operation == nir_op_ishl ? uint64_t{1} << (constant % value.def->bit_size) : constant;
  return {nir_imul_imm(b, rest.variable, factor), rest.constant * factor};
}

}  // namespace

bool split_offsets(nir_shader* shader) {
  const auto visit = [](nir_builder* b, nir_intrinsic_instr* intrinsic, void*) {
    const auto access = access_of(intrinsic);
    if (!access || operation_of(access->address) == nir_op_mov) return false;
    b->cursor = nir_before_instr(&intrinsic->instr);
    const OffsetSum sum = split_offset(b, access->address, 0);
    nir_src_rewrite(nir_get_io_offset_src(intrinsic), nir_iadd_imm(b, sum.variable, sum.constant));
    return true;
  };
  return nir_shader_intrinsics_pass(shader, visit, nir_metadata_control_flow, nullptr);
}

}  // namespace trefoil::lanepipe
