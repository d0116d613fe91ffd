// The vector ALU on floating-point numbers.

#include <bit>
#include <cmath>
#include <numbers>

#include "simulator/amd/isa/operations.h"

namespace trefoil::simulator {
namespace {

// A NaN loses to a number, and -0 is below +0.
template <typename Real>
Real least(Real a, Real b) {
  return std::isnan(+b) || a < b || (a == b && std::signbit(+a)) ? a : b;
}

template <typename Real>
Real most(Real a, Real b) {
  return std::isnan(+b) || a > b || (a == b && std::signbit(+b)) ? a : b;
}

template <typename Real>
Real median(Real a, Real b, Real c) {
  if (std::isnan(+a) || std::isnan(+b) || std::isnan(+c)) return least(least(a, b), c);
  return most(least(a, b), least(most(a, b), c));
}

template <typename Integer>
Integer saturated(double value) {
  using Limits = std::numeric_limits<Integer>;
  return std::isnan(value) ? 0 : Integer(std::clamp<double>(value, Limits::min(), Limits::max()));
}

// Stands for an error that is not documented, but is the same each time.
uint32_t noise(double input) {
  const uint64_t bits = std::bit_cast<uint64_t>(input) * 0x9e3779b97f4a7c15;
  return (bits ^ bits >> 29) * 0xbf58476d1ce4e5b9 >> 32;
}

float without_denormal(float value) {
  return std::fpclassify(value) == FP_SUBNORMAL ? std::copysign(0.0F, value) : value;
}

// The unit for floats is good to 1 ulp, so it gives either neighbour of the exact result. It has no
// denormals in any mode.
float approximate(double (*function)(double), float input) {
  const double exact = function(without_denormal(input));
  const float nearest = exact;
  if (nearest == exact || !std::isnormal(nearest) || noise(input) % 2) {
    return without_denormal(nearest);
  }
  const float other = std::nextafter(nearest, nearest < exact ? INFINITY : -INFINITY);
  return std::isnormal(other) ? other : nearest;
}

// That for doubles is good to 2^29 ulp.
double approximate(double (*function)(double), double input) {
  const double exact = function(input);
  const double result = exact * (1 + int32_t(noise(input)) * 0x1p-55);
  return std::isfinite(result) ? result : exact;
}

// That for halves is good to 0.51 ulp.
Half approximate(double (*function)(double), Half input) { return function(input); }

// The argument counts turns.
double sine(double turns) {
  const double part = std::remainder(turns, 1);
  return std::abs(part) == 0.5 ? 0 : std::sin(part * 2 * std::numbers::pi);
}

double cosine(double turns) { return sine(0.25 - std::abs(std::remainder(turns, 1))); }

template <typename Real>
void add_reals_by_type(Operations& operations) {
  using Exponent = std::conditional_t<bit_size<Real> == 16, int16_t, int32_t>;
  using Unsigned = std::make_unsigned_t<Exponent>;
  const std::string type = "_" + suffix<Real>();
  const auto add = [&](const std::string& name, auto function) {
    operations.add_lanewise("v_" + name + type, function);
  };

  add("add", [](Real a, Real b) -> Real { return a + b; });
  add("sub", [](Real a, Real b) -> Real { return a - b; });
  add("subrev", [](Real a, Real b) -> Real { return b - a; });
  add("mul", [](Real a, Real b) -> Real { return a * b; });
  for (const char* name : {"fma", "fmac", "fmaak", "fmamk"}) {
    add(name, [](Real a, Real b, Real c) -> Real { return std::fma(+a, +b, +c); });
  }
  add("min", [](Real a, Real b) { return least(a, b); });
  add("max", [](Real a, Real b) { return most(a, b); });
  add("min3", [](Real a, Real b, Real c) { return least(least(a, b), c); });
  add("max3", [](Real a, Real b, Real c) { return most(most(a, b), c); });
  add("maxmin", [](Real a, Real b, Real c) { return least(most(a, b), c); });
  add("minmax", [](Real a, Real b, Real c) { return most(least(a, b), c); });
  add("med3", [](Real a, Real b, Real c) { return median(a, b, c); });

  add("floor", [](Real a) -> Real { return std::floor(+a); });
  add("ceil", [](Real a) -> Real { return std::ceil(+a); });
  add("trunc", [](Real a) -> Real { return std::trunc(+a); });
  add("rndne", [](Real a) -> Real { return std::nearbyint(+a); });
  add("fract", [](Real a) -> Real {
    constexpr double below_one = 1 - (bit_size<Real> == 16   ? 0x1p-11
                                      : bit_size<Real> == 32 ? 0x1p-24
                                                             : 0x1p-53);
    return std::min<double>(a - std::floor(+a), below_one);
  });
  add("ldexp", [](Real a, Exponent b) -> Real { return std::ldexp(+a, b); });
  add("frexp_mant", [](Real a) -> Real {
    int exponent = 0;
    return std::frexp(+a, &exponent);
  });
  add("frexp_exp_" + suffix<Exponent>(),
      [](Real a) -> Exponent { return std::isfinite(+a) && a != 0 ? std::ilogb(+a) + 1 : 0; });

  const auto add_approximation = [&](const char* name, double (*function)(double)) {
    add(name, [=](Real a) { return approximate(function, a); });
  };
  add_approximation("rcp", [](double a) { return 1 / a; });
  add_approximation("rcp_iflag", [](double a) { return 1 / a; });
  add_approximation("rsq", [](double a) { return 1 / std::sqrt(a); });
  add_approximation("sqrt", [](double a) { return std::sqrt(a); });
  add_approximation("exp", [](double a) { return std::exp2(a); });
  add_approximation("log", [](double a) { return std::log2(a); });
  add_approximation("sin", sine);
  add_approximation("cos", cosine);

  add("cvt_" + suffix<Exponent>(), [](Real a) { return Exact<Exponent>{saturated<Exponent>(a)}; });
  add("cvt_" + suffix<Unsigned>(), [](Real a) { return Exact<Unsigned>{saturated<Unsigned>(a)}; });
  operations.add_lanewise("v_cvt" + type + "_" + suffix<Exponent>(),
                          [](Exponent a) -> Real { return a; });
  operations.add_lanewise("v_cvt" + type + "_" + suffix<Unsigned>(),
                          [](Unsigned a) -> Real { return a; });
}

// Each source is a float, or a half if it is part of a register.
template <typename Result>
void mixed_multiply_add(Wave& wave, const Instruction& instruction) {
  const auto source = [&](const Operand& operand) {
    if (operand.width == 32) return read_lanes<float>(wave, operand);
    Lanes<float> values;
    std::ranges::copy(read_lanes<Half>(wave, operand), values.begin());
    return values;
  };
  const auto a = source(instruction[1]), b = source(instruction[2]), c = source(instruction[3]);
  Lanes<Result> results{};
  for_each_bit(wave.active,
               [&](unsigned lane) { results[lane] = std::fma(a[lane], b[lane], c[lane]); });
  write_lanes(wave, instruction, results);
}

// Outside IEEE mode a signalling NaN stays as it is, so ACO packs integers with it too.
void pack_halves(Wave& wave, const Instruction& instruction) {
  const auto kept = [keeps_denormals = field(wave.denormal_mode, 2, 2) == 3](uint32_t bits) {
    return keeps_denormals || field(bits, 10, 5) ? bits : bits & 0x8000;
  };
  const auto low = read_bits<Half>(wave, instruction[1]),
             high = read_bits<Half>(wave, instruction[2]);
  Lanes<uint32_t> pairs;
  for (size_t lane = 0; lane < pairs.size(); ++lane)
    pairs[lane] = kept(low[lane]) | kept(high[lane]) << 16;
  write_lanes(wave, instruction, pairs);
}

void truncate_to_halves(Wave& wave, const Instruction& instruction) {
  const auto truncated = [&](float value) -> uint32_t {
    const uint16_t bits = truncate_to_half(value);
    const bool keeps_denormals = field(wave.denormal_mode, 3, 1);
    return keeps_denormals || field(bits, 10, 5) ? bits : bits & 0x8000;
  };
  const auto low = read_lanes<float>(wave, instruction[1]),
             high = read_lanes<float>(wave, instruction[2]);
  Lanes<uint32_t> pairs{};
  for_each_bit(wave.active, [&](unsigned lane) {
    pairs[lane] = truncated(low[lane]) | truncated(high[lane]) << 16;
  });
  write_lanes(wave, instruction, pairs);
}

}  // namespace

void add_real_operations(Operations& operations) {
  add_reals_by_type<Half>(operations);
  add_reals_by_type<float>(operations);
  add_reals_by_type<double>(operations);

  const auto add = [&](const std::string& name, auto function) {
    operations.add_lanewise(name, function);
  };
  add("v_cvt_f16_f32", [](float a) -> Half { return a; });
  add("v_cvt_f32_f16", [](Half a) -> float { return a; });
  add("v_cvt_f64_f32", [](float a) -> double { return a; });
  add("v_cvt_f32_f64", [](double a) -> float { return a; });
  add("v_cvt_flr_i32_f32", [](float a) { return saturated<int32_t>(std::floor(a)); });
  add("v_cvt_rpi_i32_f32", [](float a) { return saturated<int32_t>(std::floor(a + 0.5)); });
  for (unsigned byte = 0; byte < 4; ++byte) {
    add("v_cvt_f32_ubyte" + std::to_string(byte),
        [=](uint32_t a) -> float { return field(a, 8 * byte, 8); });
  }
  add("v_cvt_pk_u8_f32", [](float a, uint32_t byte, uint32_t old) {
    const unsigned first = byte % 4 * 8;
    return (old & ~(0xffU << first)) | uint32_t{saturated<uint8_t>(a)} << first;
  });
  operations.add("v_pack_b32_f16", Operation{pack_halves, 0b110});
  operations.add("v_cvt_pkrtz_f16_f32", truncate_to_halves);

  // In these zero times anything is zero.
  add("v_mul_legacy_f32", [](float a, float b) { return a == 0 || b == 0 ? 0 : a * b; });
  for (const char* name : {"v_fma_legacy_f32", "v_fmac_legacy_f32"}) {
    add(name,
        [](float a, float b, float c) { return a == 0 || b == 0 ? 0 + c : std::fma(a, b, c); });
  }
  operations.add("v_fma_mix_f32", Operation{mixed_multiply_add<float>, 0, true});
  operations.add("v_fma_mixlo_f16", Operation{mixed_multiply_add<Half>, 0, true});
  operations.add("v_fma_mixhi_f16", Operation{mixed_multiply_add<Half>, 0, true});
}

}  // namespace trefoil::simulator
