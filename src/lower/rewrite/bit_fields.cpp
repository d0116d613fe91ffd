// NIR's bit-field operations take only 32-bit integers, and leave a field of no bits undefined.

#include "lower/rewrite/rewrites.h"

namespace trefoil::lower {
namespace {

using Operands = std::span<nir_def* const>;

// Shifts wrap their amount round, so each result for no bits is chosen apart.
nir_def* unless_empty(nir_builder* b, nir_def* count, nir_def* value, nir_def* if_empty) {
  return nir_bcsel(b, nir_ieq_imm(b, count, 0), if_empty, value);
}

nir_def* extract(nir_builder* b, Operands operands, nir_op shift_right) {
  nir_def* base = operands[0];
  nir_def* count = nir_u2u32(b, operands[2]);
  nir_def* spare = nir_isub_imm(b, base->bit_size, count);
  nir_def* at_top = nir_ishl(b, base, nir_isub(b, spare, nir_u2u32(b, operands[1])));
  return unless_empty(b, count, nir_build_alu2(b, shift_right, at_top, spare),
                      nir_imm_intN_t(b, 0, base->bit_size));
}

nir_def* extract_signed(nir_builder* b, Operands operands, const glsl_type*) {
  return extract(b, operands, nir_op_ishr);
}

nir_def* extract_unsigned(nir_builder* b, Operands operands, const glsl_type*) {
  return extract(b, operands, nir_op_ushr);
}

nir_def* insert(nir_builder* b, Operands operands, const glsl_type*) {
  nir_def* base = operands[0];
  nir_def* offset = nir_u2u32(b, operands[2]);
  nir_def* count = nir_u2u32(b, operands[3]);
  nir_def* ones =
      nir_ushr(b, nir_imm_intN_t(b, -1, base->bit_size), nir_isub_imm(b, base->bit_size, count));
  nir_def* mask = nir_ishl(b, ones, offset);
  nir_def* merged = nir_ior(b, nir_iand(b, base, nir_inot(b, mask)),
                            nir_iand(b, nir_ishl(b, operands[1], offset), mask));
  return unless_empty(b, count, merged, base);
}

nir_def* reverse(nir_builder* b, Operands operands, const glsl_type*) {
  nir_def* value = operands[0];
  nir_def* low = nir_bitfield_reverse(b, nir_u2u32(b, value));
  if (value->bit_size == 64) {
    nir_def* high = nir_bitfield_reverse(b, nir_unpack_64_2x32_split_y(b, value));
    return nir_pack_64_2x32_split(b, high, low);
  }
  return nir_u2uN(b, nir_ushr_imm(b, low, 32 - value->bit_size), value->bit_size);
}

}  // namespace

bool rewrite_bit_field(Slice& slice, Instruction instruction) {
  Expansion expansion;
  switch (instruction.opcode()) {
    case SpvOpBitFieldInsert: expansion = insert; break;
    case SpvOpBitFieldSExtract: expansion = extract_signed; break;
    case SpvOpBitFieldUExtract: expansion = extract_unsigned; break;
    case SpvOpBitReverse: expansion = reverse; break;
    default: return false;
  }
  slice.expand(instruction, instruction.from(3), expansion);
  return true;
}

}  // namespace trefoil::lower
