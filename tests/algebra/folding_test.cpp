// Mesa's constant folding of the operations whose results OpenCL gives exactly.

#include <gtest/gtest.h>

#include <cmath>

#include "algebra/formula.h"

namespace trefoil::test {
namespace {

using Real = long double;

int precision_of(unsigned bit_size) { return bit_size == 16 ? 11 : bit_size == 32 ? 24 : 53; }
int highest_of(unsigned bit_size) { return bit_size == 16 ? 15 : bit_size == 32 ? 127 : 1023; }

Real round_to(unsigned bit_size, Real exact) {
  if (exact == 0 || !std::isfinite(exact)) return exact;
  const int highest = highest_of(bit_size);
  const int unit = std::max(std::ilogb(exact), 1 - highest) + 1 - precision_of(bit_size);
  const Real rounded = std::ldexp(std::nearbyint(std::ldexp(exact, -unit)), unit);
  return std::ilogb(rounded) > highest ? rounded * INFINITY : rounded;
}

// Number is float or double for those sizes. For half it is wide enough to round as if only once.
template <typename Number>
Real compute(nir_op op, Number x, Number y, Number z) {
  switch (op) {
    case nir_op_fadd: return x + y;
    case nir_op_fsub: return x - y;
    case nir_op_fmul: return x * y;
    case nir_op_fdiv: return x / y;
    case nir_op_ffma: return std::fma(x, y, z);
    case nir_op_fsqrt: return std::sqrt(x);
    case nir_op_fneg: return -x;
    case nir_op_fabs: return std::abs(x);
    case nir_op_ffloor: return std::floor(x);
    case nir_op_fceil: return std::ceil(x);
    case nir_op_ftrunc: return std::trunc(x);
    case nir_op_fround_even: return std::nearbyint(x);
    case nir_op_fmin: return x == y ? (std::signbit(x) ? x : y) : std::fmin(x, y);
    case nir_op_fmax: return x == y ? (std::signbit(x) ? y : x) : std::fmax(x, y);
    default: return x;  // A conversion.
  }
}

Real fold(nir_op op, const std::array<nir_const_value, 3>& operands, unsigned bit_size,
          unsigned controls = 0) {
  Sketch sketch;
  sketch.shader()->info.float_controls_execution_mode = controls;
  std::array<nir_def*, NIR_ALU_MAX_INPUTS> constants{};
  for (size_t index = 0; index < operands.size(); ++index) {
    constants.at(index) = nir_build_imm(&sketch.b, 1, bit_size, &operands.at(index));
  }
  sketch.set_result(nir_build_alu_src_arr(&sketch.b, op, constants.data()));
  nir_opt_constant_folding(sketch.shader());
  return nir_scalar_as_float(nir_get_scalar(sketch.result(), 0));
}

testing::AssertionResult same(Real folded, Real right) {
  if (std::isnan(right) ? std::isnan(folded)
                        : folded == right && std::signbit(folded) == std::signbit(right)) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << double(folded) << " is not " << double(right);
}

class ConstantFolding : public testing::TestWithParam<nir_op> {};

TEST_P(ConstantFolding, RoundsOnce) {
  const nir_op op = GetParam();
  const nir_op_info& info = nir_op_infos[op];
  Random random(GTEST_FLAG_GET(random_seed));
  for (int round = 0; round < 3000; ++round) {
    const unsigned size = random.among({16, 32, 64});
    const bool from_float = is_float(info.input_types[0]);
    std::array<nir_const_value, 3> in{};
    for (nir_const_value& operand : in) operand = draw(random, Values::edges, from_float, size);
    const auto real = [&](size_t index) { return nir_const_value_as_float(in.at(index), size); };
    const Real exact =
        info.input_types[0] == nir_type_int    ? Real(nir_const_value_as_int(in[0], size))
        : info.input_types[0] == nir_type_uint ? Real(nir_const_value_as_uint(in[0], size))
        : size == 16                           ? compute<Real>(op, real(0), real(1), real(2))
        : size == 32 ? compute(op, float(real(0)), float(real(1)), float(real(2)))
                     : compute(op, real(0), real(1), real(2));
    const unsigned own_size = nir_alu_type_get_type_size(info.output_type);
    ASSERT_TRUE(same(fold(op, in, size), round_to(own_size != 0 ? own_size : size, exact)))
        << size << " bits: " << std::hex << in[0].u64 << ", " << in[1].u64 << ", " << in[2].u64;
  }
}

INSTANTIATE_TEST_SUITE_P(Operations, ConstantFolding,
                         testing::Values(nir_op_fadd, nir_op_fsub, nir_op_fmul, nir_op_fdiv,
                                         nir_op_ffma, nir_op_fsqrt, nir_op_fneg, nir_op_fabs,
                                         nir_op_ffloor, nir_op_fceil, nir_op_ftrunc,
                                         nir_op_fround_even, nir_op_fmin, nir_op_fmax, nir_op_f2f16,
                                         nir_op_f2f16_rtne, nir_op_f2f32, nir_op_f2f64,
                                         nir_op_i2f16, nir_op_i2f32, nir_op_i2f64, nir_op_u2f16,
                                         nir_op_u2f32, nir_op_u2f64),
                         [](const auto& info) { return nir_op_infos[info.param].name; });

std::array<nir_const_value, 3> numbers(unsigned bit_size, double x, double y, double z = 0) {
  return {nir_const_value_for_float(x, bit_size), nir_const_value_for_float(y, bit_size),
          nir_const_value_for_float(z, bit_size)};
}

// The product is midway between two halves, and a float has no room for the addend.
TEST(FusedFolding, AnAddendBreaksATie) {
  EXPECT_TRUE(same(fold(nir_op_ffma, numbers(16, 3, 683, 0x1p-24), 16), 2050));
}

TEST(HalfFolding, ADenormalIsNotNormal) {
  for (const double number : {0x1p-15, 0x1p-14}) {
    Sketch sketch;
    sketch.set_result(nir_fisnormal(&sketch.b, nir_imm_floatN_t(&sketch.b, number, 16)));
    nir_opt_constant_folding(sketch.shader());
    EXPECT_EQ(nir_scalar_as_bool(nir_get_scalar(sketch.result(), 0)), number == 0x1p-14);
  }
}

TEST(LdexpFolding, ScalesIntoDenormalsAndInfinity) {
  for (const int exponent : {-140, 200}) {
    Sketch sketch;
    sketch.set_result(
        nir_ldexp(&sketch.b, nir_imm_float(&sketch.b, 1), nir_imm_int(&sketch.b, exponent)));
    nir_opt_constant_folding(sketch.shader());
    EXPECT_EQ(nir_scalar_as_float(nir_get_scalar(sketch.result(), 0)), std::ldexp(1.0F, exponent));
  }
}

TEST(FlushedFolding, FlushesOperandsAndResults) {
  constexpr unsigned flush = FLOAT_CONTROLS_DENORM_FLUSH_TO_ZERO_FP32;
  EXPECT_TRUE(same(fold(nir_op_fmul, numbers(32, -0x1p-100, 0x1p-40), 32, flush), -0.0));
  EXPECT_TRUE(same(fold(nir_op_fmul, numbers(32, -0x1p-140, 0x1p40), 32, flush), -0.0));
  EXPECT_TRUE(same(fold(nir_op_fmul, numbers(64, 0x1p-1070, 2), 64, flush), 0x1p-1069));
}

}  // namespace
}  // namespace trefoil::test
