// The coefficients are least-squares fits at Chebyshev nodes. Each polynomial is within 3e-7 of its
// function on the reduced range.

#include <cmath>
#include <initializer_list>
#include <numbers>

#include "drivers/lanepipe/passes/passes.h"
#include "drivers/lanepipe/passes/rewrite.h"
#include "drivers/lanepipe/target.h"

namespace trefoil::lanepipe {
namespace {

// Adding this leaves a small number, rounded, in the low bits of the sum.
constexpr float rounder = 0x1.8p23F;

nir_def* multiply_add(nir_builder* b, nir_def* x, nir_def* y, nir_def* z) {
  return host_target().fused_multiply_add ? nir_ffma(b, x, y, z)
                                          : nir_fadd(b, nir_fmul(b, x, y), z);
}

nir_def* polynomial(nir_builder* b, nir_def* x, std::initializer_list<float> falling) {
  nir_def* sum = nullptr;
  for (const float coefficient : falling) {
    nir_def* term = nir_imm_float(b, coefficient);
    sum = sum ? multiply_add(b, sum, x, term) : term;
  }
  return sum;
}

nir_def* exp2(nir_builder* b, nir_def* x) {
  // At these two ends the power of two below is zero and infinity. Selects let not-a-number pass.
  x = nir_bcsel(b, nir_flt_imm(b, x, -127), nir_imm_float(b, -127), x);
  x = nir_bcsel(b, nir_fgt_imm(b, x, 128), nir_imm_float(b, 128), x);
  // Rounding to nearest would overflow from 127.5 on.
  nir_def* whole = nir_ffloor(b, x);
  nir_def* power =
      polynomial(b, nir_fsub(b, x, whole),
                 {0.0018671829F, 0.00901668798F, 0.0558004454F, 0.240164161F, 0.693151355F, 1});
  return nir_fmul(b, power, nir_ishl_imm(b, nir_fadd_imm(b, whole, rounder + 127), 23));
}

nir_def* log2(nir_builder* b, nir_def* x) {
  constexpr int32_t root_of_half = 0x3f3504f3;
  nir_def* exponent = nir_ishr_imm(b, nir_iadd_imm(b, x, -root_of_half), 23);
  nir_def* fraction = nir_fadd_imm(b, nir_isub(b, x, nir_ishl_imm(b, exponent, 23)), -1);
  nir_def* slope = polynomial(b, fraction,
                              {-0.146203534F, 0.234209851F, -0.248821806F, 0.287075611F,
                               -0.360241986F, 0.480924039F, -0.721352759F, 1.44269496F});
  nir_def* result = multiply_add(b, slope, fraction, nir_i2f32(b, exponent));
  result = nir_bcsel(b, nir_flt_imm(b, x, INFINITY), result, x);
  // A denormal counts as zero.
  result = nir_bcsel(b, nir_flt_imm(b, x, 0x1p-126), nir_imm_float(b, -INFINITY), result);
  return nir_bcsel(b, nir_flt_imm(b, x, 0), nir_imm_float(b, NAN), result);
}

// The sine of x plus `shift` half turns.
nir_def* sine(nir_builder* b, nir_def* x, float shift) {
  constexpr float pi_high = 3.140625F;
  constexpr auto pi_low = float(std::numbers::pi - pi_high);
  nir_def* turns = nir_fmul_imm(b, x, std::numbers::inv_pi);
  nir_def* rounded = nir_fadd_imm(b, shift != 0 ? nir_fadd_imm(b, turns, shift) : turns, rounder);
  nir_def* whole = nir_fadd_imm(b, rounded, -rounder);
  if (shift != 0) whole = nir_fadd_imm(b, whole, -shift);
  nir_def* angle = multiply_add(b, whole, nir_imm_float(b, -pi_high), x);
  angle = multiply_add(b, whole, nir_imm_float(b, -pi_low), angle);
  nir_def* factor =
      polynomial(b, nir_fmul(b, angle, angle),
                 {2.60845531e-06F, -0.000198108723F, 0.0083330844F, -0.166666603F, 1});
  return nir_ixor(b, nir_fmul(b, angle, factor), nir_ishl_imm(b, rounded, 31));
}

nir_def* expand(nir_builder* b, nir_alu_instr* alu) {
  const auto input = [&](unsigned index) {
    return nir_f2f32(b, nir_ssa_for_alu_src(b, alu, index));
  };
  switch (alu->op) {
    case nir_op_fexp2: return exp2(b, input(0));
    case nir_op_flog2: return log2(b, input(0));
    case nir_op_fpow: return exp2(b, nir_fmul(b, log2(b, input(0)), input(1)));
    case nir_op_fsin: return sine(b, input(0), 0);
    case nir_op_fcos: return sine(b, input(0), 0.5F);
    default: return nullptr;
  }
}

}  // namespace

bool lower_quick_math(nir_shader* shader) {
  return replace_values(shader, [](nir_builder* b, nir_instr* instruction) -> nir_def* {
    if (instruction->type != nir_instr_type_alu) return nullptr;
    auto* alu = nir_instr_as_alu(instruction);
    // Otherwise NIR would cancel the additions that round.
    b->exact = true;
    nir_def* result = expand(b, alu);
    return result ? nir_f2fN(b, result, alu->def.bit_size) : nullptr;
  });
}

}  // namespace trefoil::lanepipe
