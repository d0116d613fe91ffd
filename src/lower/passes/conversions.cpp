// Conversions that saturate or name a rounding mode. Mesa's expansions leave NaN, the infinities of
// half and the rounding of double to half to the hardware, and a CPU gets those wrong.

#include <cfloat>

#include "lower/passes/passes.h"
#include "nir/run_pass.h"

namespace trefoil::lower {
namespace {

struct ValueRange {
  explicit ValueRange(nir_alu_type type) : bit_size(nir_alu_type_get_type_size(type)) {
    is_signed = nir_alu_type_get_base_type(type) == nir_type_int;
    lowest = is_signed ? u_intN_min(bit_size) : 0;
    highest = is_signed ? u_intN_max(bit_size) : u_uintN_max(bit_size);
  }

  unsigned bit_size;
  bool is_signed;
  int64_t lowest;
  uint64_t highest;
};

nir_def* convert(nir_builder* b, nir_def* value, nir_alu_type from, nir_alu_type to) {
  return nir_type_convert(b, value, from, to, nir_rounding_mode_undef);
}

nir_def* saturate_integer(nir_builder* b, nir_def* value, nir_alu_type from, nir_alu_type to) {
  const ValueRange source(from);
  const ValueRange range(to);
  if (range.lowest > source.lowest) {
    value = nir_imax(b, value, nir_imm_intN_t(b, range.lowest, source.bit_size));
  }
  if (range.highest < source.highest) {
    nir_def* highest = nir_imm_intN_t(b, range.highest, source.bit_size);
    value = source.is_signed ? nir_imin(b, value, highest) : nir_umin(b, value, highest);
  }
  return convert(b, value, from, to);
}

nir_def* saturate_float(nir_builder* b, nir_def* value, nir_alu_type to) {
  const ValueRange range(to);
  const auto number = [&](double constant) {
    return nir_imm_floatN_t(b, constant, value->bit_size);
  };
  // A NaN fails this comparison, which makes it the 0 that an unsigned result needs.
  if (range.is_signed) value = nir_bcsel(b, nir_feq(b, value, value), value, number(0));
  nir_def* lowest = number(static_cast<double>(range.lowest));
  value = nir_bcsel(b, nir_flt(b, lowest, value), value, lowest);

  nir_def* highest = number(static_cast<double>(range.highest));
  nir_def* fits = nir_flt(b, value, highest);
  if (range.bit_size < 32) {
    return nir_i2iN(b, nir_f2i32(b, nir_bcsel(b, fits, value, highest)), range.bit_size);
  }
  // The largest integer may have been rounded up to one that is out of range.
  return nir_bcsel(b, fits, convert(b, value, nir_type_float, to),
                   nir_imm_intN_t(b, range.highest, range.bit_size));
}

// A device that flushes denormals may keep one in a conversion to float, and lose it on the way
// back.
nir_def* widen_exactly(nir_builder* b, nir_def* value, unsigned bit_size) {
  nir_def* wide = nir_f2fN(b, value, bit_size);
  if (value->bit_size != 32 ||
      !nir_is_denorm_flush_to_zero(b->shader->info.float_controls_execution_mode, 32)) {
    return wide;
  }
  nir_def* magnitude = nir_iand_imm(b, value, INT32_MAX);
  nir_def* units = nir_bcsel(b, nir_ilt_imm(b, value, 0), nir_ineg(b, magnitude), magnitude);
  return nir_bcsel(b, nir_ult_imm(b, magnitude, 1U << 23),
                   nir_fmul_imm(b, nir_i2f64(b, units), 0x1p-149), wide);
}

// Rounds to nearest, and then steps by one where that went the wrong way.
nir_def* narrow_float(nir_builder* b, nir_def* value, unsigned bit_size, nir_rounding_mode mode) {
  nir_def* nearest = bit_size == 16 ? nir_f2f16_rtne(b, value) : nir_f2f32(b, value);
  if (mode == nir_rounding_mode_undef || mode == nir_rounding_mode_rtne) return nearest;
  nir_def* back = widen_exactly(b, nearest, value->bit_size);
  nir_def* outwards = nir_iadd_imm(b, nearest, 1);
  nir_def* inwards = nir_iadd_imm(b, nearest, -1);
  if (mode == nir_rounding_mode_rtz) {
    return nir_bcsel(b, nir_flt(b, nir_fabs(b, value), nir_fabs(b, back)), inwards, nearest);
  }
  nir_def* negative = nir_ilt_imm(b, nearest, 0);
  if (mode == nir_rounding_mode_ru) {
    return nir_bcsel(b, nir_flt(b, back, value), nir_bcsel(b, negative, inwards, outwards),
                     nearest);
  }
  return nir_bcsel(b, nir_flt(b, value, back), nir_bcsel(b, negative, outwards, inwards), nearest);
}

// A float that rounds to half as the double does. Whatever is too small for a normal float becomes
// one, so that a device that flushes denormals still sees that it is not zero.
nir_def* round_to_odd_float(nir_builder* b, nir_def* value) {
  nir_def* cut = narrow_float(b, value, 32, nir_rounding_mode_rtz);
  nir_def* tiny = nir_flt_imm(b, nir_fabs(b, value), FLT_MIN);
  nir_def* mark = nir_bcsel(b, tiny, nir_imm_float(b, FLT_MIN), nir_imm_int(b, 1));
  return nir_bcsel(b, nir_fneu(b, nir_f2f64(b, cut), value), nir_ior(b, cut, mark), cut);
}

nir_def* round_to_whole(nir_builder* b, nir_def* value, nir_rounding_mode mode) {
  switch (mode) {
    case nir_rounding_mode_rtne: return nir_fround_even(b, value);
    case nir_rounding_mode_ru: return nir_fceil(b, value);
    case nir_rounding_mode_rd: return nir_ffloor(b, value);
    default: return value;  // The conversion itself truncates.
  }
}

// Null where Mesa's expansion is right.
nir_def* expand_conversion(nir_builder* b, const nir_intrinsic_instr* conversion) {
  nir_def* value = conversion->src[0].ssa;
  const nir_alu_type from = nir_intrinsic_src_type(conversion);
  const nir_alu_type to = nir_intrinsic_dest_type(conversion);
  const nir_rounding_mode mode = nir_intrinsic_rounding_mode(conversion);
  const bool from_float = nir_alu_type_get_base_type(from) == nir_type_float;

  if (to == nir_type_float16) {
    // An integer that float does not hold exactly is far outside the range of half.
    value = from == nir_type_float64 ? round_to_odd_float(b, value)
                                     : convert(b, value, from, nir_type_float32);
    return narrow_float(b, value, 16, mode);
  }
  if (from == nir_type_float64 && to == nir_type_float32) return narrow_float(b, value, 32, mode);
  if (nir_alu_type_get_base_type(to) == nir_type_float) return nullptr;
  const bool saturate = nir_intrinsic_saturate(conversion);
  if (!from_float) {
    return saturate ? saturate_integer(b, value, from, to) : convert(b, value, from, to);
  }
  if (from == nir_type_float16) value = nir_f2f32(b, value);
  value = round_to_whole(b, value, mode);
  return saturate ? saturate_float(b, value, to) : convert(b, value, nir_type_float, to);
}

}  // namespace

void lower_conversions(nir_shader* shader) {
  rewrite_intrinsics(shader, [](nir_builder* b, nir_intrinsic_instr* conversion) noexcept {
    if (conversion->intrinsic != nir_intrinsic_convert_alu_types) return false;
    b->exact = true;
    nir_def* result = expand_conversion(b, conversion);
    if (result != nullptr) nir_def_replace(&conversion->def, result);
    return result != nullptr;
  });
  RUN_PASS(nir_lower_convert_alu_types, shader, nullptr);
  rewrite_alus(shader, [](nir_builder* b, nir_alu_instr* alu) noexcept {
    const bool to_half = alu->op == nir_op_f2f16 || alu->op == nir_op_f2f16_rtne;
    if (!to_half || nir_src_bit_size(alu->src[0].src) != 64) return false;
    b->exact = true;
    nir_def* odd = round_to_odd_float(b, nir_ssa_for_alu_src(b, alu, 0));
    nir_def_replace(&alu->def, nir_f2f16_rtne(b, odd));
    return true;
  });
}

}  // namespace trefoil::lower
