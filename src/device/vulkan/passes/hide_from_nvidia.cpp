// NVIDIA's Vulkan compiler gets some patterns wrong however they are written. Each gets an operand
// that it cannot see through.

#include <initializer_list>

#include "device/vulkan/passes/passes.h"

namespace trefoil::device::vulkan {
namespace {

nir_def* unseen_zero(nir_builder* b) {
  return nir_ushr_imm(b, nir_channel(b, nir_load_num_workgroups(b), 2), 31);
}

// A swap of two bytes gives garbage. Each has a shift right by 8.
void hide_byte_swap(nir_alu_instr* shift) {
  if (shift->op != nir_op_ushr && shift->op != nir_op_ishr) return;
  if (!nir_src_is_const(shift->src[1].src) || nir_alu_src_as_uint(shift->src[1]) != 8) return;
  nir_builder b = nir_builder_at(nir_before_instr(&shift->instr));
  nir_src_rewrite(&shift->src[1].src, nir_iadd_imm(&b, unseen_zero(&b), 8));
  shift->src[1].swizzle[0] = 0;
}

bool is_result_of(nir_scalar value, nir_op operation) {
  return nir_scalar_is_alu(value) && nir_scalar_alu_op(value) == operation;
}

nir_scalar operand(nir_alu_instr* alu, unsigned index) {
  return nir_scalar_chase_movs(nir_scalar_chase_alu_src(nir_get_scalar(&alu->def, 0), index));
}

// That is one instruction, and no shift is left to hide.
void extract_byte(nir_alu_instr* mask) {
  if (mask->op != nir_op_iand || mask->def.bit_size != 32) return;
  for (const unsigned side : {0U, 1U}) {
    const nir_scalar shift = operand(mask, side), bits = operand(mask, 1 - side);
    if (!nir_scalar_is_const(bits) || nir_scalar_as_uint(bits) != 0xff) continue;
    if (!is_result_of(shift, nir_op_ushr) && !is_result_of(shift, nir_op_ishr)) continue;
    const nir_scalar word = nir_scalar_chase_alu_src(shift, 0);
    const nir_scalar count = nir_scalar_chase_alu_src(shift, 1);
    if (!nir_scalar_is_const(count) || nir_scalar_as_uint(count) > 24) continue;
    nir_builder b = nir_builder_at(nir_before_instr(&mask->instr));
    nir_def_rewrite_uses(
        &mask->def,
        nir_ubitfield_extract(&b, nir_channel(&b, word.def, word.comp),
                              nir_imm_int(&b, nir_scalar_as_uint(count)), nir_imm_int(&b, 8)));
  }
}

// A long that was an int is multiplied by 2^31 as if that were an int too.
void hide_large_factor(nir_alu_instr* product) {
  if (product->def.bit_size != 64) return;
  if (product->op != nir_op_imul && product->op != nir_op_ishl) return;
  for (unsigned index = product->op == nir_op_ishl; index < 2; ++index) {
    const nir_scalar factor = operand(product, index);
    if (!nir_scalar_is_const(factor)) continue;
    const uint64_t number = nir_scalar_as_uint(factor);
    if (product->op == nir_op_ishl ? number % 64 != 31 : number >> 31 != 1) continue;
    nir_builder b = nir_builder_at(nir_before_instr(&product->instr));
    nir_def* zero = nir_u2uN(&b, unseen_zero(&b), factor.def->bit_size);
    nir_src_rewrite(&product->src[index].src, nir_iadd_imm(&b, zero, number));
    product->src[index].swizzle[0] = 0;
  }
}

// Where the carry of a sum of longs is taken from the addition itself, the result may be garbage.
void hide_carry(nir_alu_instr* comparison) {
  if (comparison->op != nir_op_ult && comparison->op != nir_op_uge) return;
  const nir_scalar sum = operand(comparison, 0);
  const nir_scalar term = operand(comparison, 1);
  if (sum.def->bit_size != 64 || !is_result_of(sum, nir_op_iadd)) return;
  nir_alu_instr* addition = nir_instr_as_alu(sum.def->parent_instr);
  if (!nir_scalar_equal(operand(addition, 0), term) &&
      !nir_scalar_equal(operand(addition, 1), term)) {
    return;
  }
  nir_builder b = nir_builder_at(nir_before_instr(&comparison->instr));
  nir_def* zero = nir_u2u64(&b, unseen_zero(&b));
  nir_src_rewrite(&comparison->src[1].src,
                  nir_ior(&b, nir_ssa_for_alu_src(&b, comparison, 1), zero));
  comparison->src[1].swizzle[0] = 0;
}

// The negative of a choice between 1.0 and 0.0 has +0.0.
void hide_negation(nir_alu_instr* negation) {
  if (negation->op != nir_op_fneg) return;
  const nir_scalar choice = operand(negation, 0);
  if (!is_result_of(choice, nir_op_bcsel) && !is_result_of(choice, nir_op_b2f16) &&
      !is_result_of(choice, nir_op_b2f32) && !is_result_of(choice, nir_op_b2f64)) {
    return;
  }
  const unsigned bits = negation->def.bit_size;
  nir_builder b = nir_builder_at(nir_before_instr(&negation->instr));
  nir_def* sign = nir_ior_imm(&b, nir_u2uN(&b, unseen_zero(&b), bits), uint64_t{1} << (bits - 1));
  nir_def_rewrite_uses(&negation->def, nir_ixor(&b, nir_ssa_for_alu_src(&b, negation, 0), sign));
}

// The compiler's own algebra finds negations too, as in `x - 2 * x`. Sums of 32 bits are left
// alone: they are most indices, and their overflow is undefined.
bool may_be_negation(nir_scalar value) {
  if (value.def->bit_size >= 32) return is_result_of(value, nir_op_ineg);
  return nir_scalar_is_alu(value);
}

// An integer is extended before it is negated, which is wrong for the least one.
void hide_extended_negation(nir_alu_instr* extension) {
  if (extension->op != nir_op_i2i16 && extension->op != nir_op_i2i32 &&
      extension->op != nir_op_i2i64)
    return;
  const nir_scalar narrow = operand(extension, 0);
  if (!may_be_negation(narrow) || narrow.def->bit_size >= extension->def.bit_size) return;
  nir_builder b = nir_builder_at(nir_before_instr(&extension->instr));
  nir_def* zero = nir_u2uN(&b, unseen_zero(&b), narrow.def->bit_size);
  nir_src_rewrite(&extension->src[0].src,
                  nir_ixor(&b, nir_ssa_for_alu_src(&b, extension, 0), zero));
  extension->src[0].swizzle[0] = 0;
}

// It tries to keep even kilobytes of private memory in registers, and then fails or takes minutes.
void hide_private_offsets(nir_shader* shader) {
  constexpr unsigned bytes_of_all_registers = 1024;
  if (shader->scratch_size <= bytes_of_all_registers) return;
  for_each_instruction(shader, nir_instr_type_intrinsic, [](nir_instr* instruction) {
    auto* access = nir_instr_as_intrinsic(instruction);
    if (access->intrinsic != nir_intrinsic_load_scratch &&
        access->intrinsic != nir_intrinsic_store_scratch) {
      return;
    }
    nir_builder b = nir_builder_at(nir_before_instr(instruction));
    nir_src* offset = nir_get_io_offset_src(access);
    nir_def* zero = nir_u2uN(&b, unseen_zero(&b), offset->ssa->bit_size);
    nir_src_rewrite(offset, nir_iadd(&b, offset->ssa, nir_ishl_imm(&b, zero, 4)));
  });
}

}  // namespace

void hide_from_nvidia(nir_shader* shader) {
  hide_private_offsets(shader);
  for_each_instruction(shader, nir_instr_type_alu,
                       [](nir_instr* instruction) { extract_byte(nir_instr_as_alu(instruction)); });
  for_each_instruction(shader, nir_instr_type_alu, [](nir_instr* instruction) {
    for (auto* hide :
         {hide_byte_swap, hide_large_factor, hide_carry, hide_negation, hide_extended_negation}) {
      hide(nir_instr_as_alu(instruction));
    }
  });
}

}  // namespace trefoil::device::vulkan
