// What each built-in function must give, by the OpenCL C specification's tables and edge cases.

#include "math/functions.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace trefoil::test {
namespace {

using In = const Operands&;
using Bounds = std::array<double, 3>;

constexpr Real pi = std::numbers::pi_v<Real>;
constexpr Bounds exact{0, 0, 0};
constexpr Bounds rounded{0.5, 0.5, 0.5};
constexpr Bounds loose_float{-1, 8192, -1};
constexpr const char* relaxed = "-cl-fast-relaxed-math";

constexpr Bounds within(double ulp, double ulp_of_half = 2) { return {ulp_of_half, ulp, ulp}; }

Real sinpi(Real x) {
  const Real turn = std::remainder(x, 2.0L);
  const Real folded = std::abs(turn) > 0.5L ? std::copysign(1, turn) - turn : turn;
  return folded == 0 ? std::copysign(0, x) : std::sin(pi * folded);
}

Real cospi(Real x) { return sinpi(0.5L - std::abs(std::remainder(x, 2.0L))); }

// A finite result that long double cannot hold stays apart from a true zero or infinity.
Real in_range(Real result, In in) {
  if (in.x == 0 || !std::isfinite(in.x) || std::isnan(result)) return result;
  return std::copysign(std::clamp(std::abs(result), 0x1p-9000L, 0x1p9000L), result);
}

Real powr(In in) {
  const Real product = in.y * std::log(in.x);
  return std::isnan(product) ? product : std::pow(std::abs(in.x), in.y);
}

Real rootn(In in) {
  if (in.n == 0 || (in.x < 0 && in.n % 2 == 0)) return NAN;
  return std::copysign(std::pow(std::abs(in.x), 1.0L / in.n), in.n % 2 == 0 ? 1 : in.x);
}

Real fract(In in) {
  return in.x == 0 || std::isinf(in.x) ? std::copysign(0, in.x) : in.x - std::floor(in.x);
}

Real mantissa(In in) {
  int exponent = 0;
  return std::frexp(in.x, &exponent);
}

Real exponent(In in) { return in.x == 0 || !std::isfinite(in.x) ? 0 : std::logb(in.x) + 1; }

Real low_quotient_bits(In in) {
  if (std::isnan(std::remainder(in.x, in.y))) return 0;
  if (std::isinf(in.y)) return 0;
  const Real left = std::fmod(in.x, 128 * in.y);
  return static_cast<int>(std::rint((left - std::remainder(in.x, in.y)) / in.y)) % 128;
}

Real length(In in) { return std::sqrt(in.x * in.x + in.y * in.y + in.z * in.z); }

Real normalized_x(In in) {
  const auto direction = [](Real v) { return std::isinf(v) ? std::copysign(1, v) : 0 * v; };
  if (std::isinf(length(in))) {
    return normalized_x({direction(in.x), direction(in.y), direction(in.z), 0});
  }
  return length(in) == 0 ? in.x : in.x / length(in);
}

bool is_moderate(Real x) { return std::abs(x) > 0x1p-4L && std::abs(x) < 8; }
bool are_moderate(In in) { return is_moderate(in.x) && is_moderate(in.y) && is_moderate(in.z); }
bool is_positive_moderate(In in) { return are_moderate(in) && in.x > 0; }
bool is_half_angle(In in) { return std::abs(in.x) <= 0x1p16L; }
bool is_far_from_one(In in) { return is_moderate(in.x / 32); }
// The relaxed bound of sin is absolute: 2^-11 is 2048 ulp of the sum that is tested.
bool is_within_pi(In in) { return std::abs(in.x) <= pi; }
bool has_ordinary_lgamma(In in) { return !(in.x < -2) || in.x == std::rint(in.x); }

}  // namespace

const std::vector<MathFunction>& math_functions() {
  static const std::vector<MathFunction> functions{
      {"exp", "exp(x)", within(3), [](In in) { return in_range(std::exp(in.x), in); }},
      {"exp2", "exp2(x)", within(3), [](In in) { return in_range(std::exp2(in.x), in); }},
      {"exp10", "exp10(x)", within(3), [](In in) { return in_range(std::pow(10, in.x), in); }},
      {"expm1", "expm1(x)", within(3), [](In in) { return std::expm1(in.x); }},
      {"sinh", "sinh(x)", within(4), [](In in) { return std::sinh(in.x); }},
      {"cosh", "cosh(x)", within(4), [](In in) { return std::cosh(in.x); }},
      {"tanh", "tanh(x)", within(5), [](In in) { return std::tanh(in.x); }},

      {"log", "log(x)", within(3), [](In in) { return std::log(in.x); }},
      {"log2", "log2(x)", within(3), [](In in) { return std::log2(in.x); }},
      {"log10", "log10(x)", within(3), [](In in) { return std::log10(in.x); }},
      {"log1p", "log1p(x)", within(2), [](In in) { return std::log1p(in.x); }},
      {"asinh", "asinh(x)", within(4), [](In in) { return std::asinh(in.x); }},
      {"acosh", "acosh(x)", within(4), [](In in) { return std::acosh(in.x); }},
      {"atanh", "atanh(x)", within(5), [](In in) { return std::atanh(in.x); }},

      {"pow", "pow(x, y)", within(16, 4), [](In in) { return std::pow(in.x, in.y); }},
      {"powr", "powr(x, y)", within(16, 4), powr},
      {"pown", "pown(x, n)", within(16, 4), [](In in) { return std::pow(in.x, in.n); }},
      {"rootn", "rootn(x, n)", within(16, 4), rootn},
      {"pow_2", "pow(x, (T)2)", rounded, [](In in) { return std::pow(in.x, 2); }},
      {"pow_7_5", "pow(x, (T)7.5f)", within(16, 4), [](In in) { return std::pow(in.x, 7.5L); }},
      {"pow_minus_2_5", "pow(x, (T)-2.5f)", within(16, 4),
       [](In in) { return std::pow(in.x, -2.5L); }},
      {"pow_0_75", "pow(x, (T)0.75f)", within(16, 4), [](In in) { return std::pow(in.x, 0.75L); }},
      {"pown_minus_3", "pown(x, -3)", within(16, 4), [](In in) { return std::pow(in.x, -3); }},
      {"cbrt", "cbrt(x)", within(2), [](In in) { return std::cbrt(in.x); }},
      {"rsqrt", "rsqrt(x)", within(2, 1), [](In in) { return 1 / std::sqrt(in.x); }},

      {"sin", "sin(x)", within(4), [](In in) { return std::sin(in.x); }},
      {"cos", "cos(x)", within(4), [](In in) { return std::cos(in.x); }},
      {"sincos", "sincos(x, &stored), stored", within(4), [](In in) { return std::cos(in.x); }},
      {"tan", "tan(x)", within(5), [](In in) { return std::tan(in.x); }},
      {"sinpi", "sinpi(x)", within(4), [](In in) { return sinpi(in.x); }},
      {"cospi", "cospi(x)", within(4), [](In in) { return cospi(in.x); }},
      {"tanpi", "tanpi(x)", within(6), [](In in) { return sinpi(in.x) / cospi(in.x); }},

      {"asin", "asin(x)", within(4), [](In in) { return std::asin(in.x); }},
      {"acos", "acos(x)", within(4), [](In in) { return std::acos(in.x); }},
      {"atan", "atan(x)", within(5), [](In in) { return std::atan(in.x); }},
      {"atan2", "atan2(y, x)", within(6), [](In in) { return std::atan2(in.y, in.x); }},
      {"asinpi", "asinpi(x)", within(5), [](In in) { return std::asin(in.x) / pi; }},
      {"acospi", "acospi(x)", within(5), [](In in) { return std::acos(in.x) / pi; }},
      {"atanpi", "atanpi(x)", within(5), [](In in) { return std::atan(in.x) / pi; }},
      {"atan2pi", "atan2pi(y, x)", within(6), [](In in) { return std::atan2(in.y, in.x) / pi; }},

      {"erf", "erf(x)", within(16, 4), [](In in) { return std::erf(in.x); }},
      {"erfc", "erfc(x)", within(16, 4), [](In in) { return std::erfc(in.x); }},
      {"tgamma", "tgamma(x)", within(16, 4), [](In in) { return std::tgamma(in.x); }},
      // OpenCL sets no bound. Below -2 the zeros leave only the absolute error small.
      {"lgamma", "lgamma(x)", within(64), [](In in) { return std::lgamma(in.x); },
       has_ordinary_lgamma},
      {"lgamma_sign", "lgamma_r(x, &count), count", exact,
       [](In in) -> Real { return std::copysign(1, std::tgamma(in.x)); },
       [](In in) { return in.x > 0 || (in.x < 0 && in.x != std::rint(in.x)); }},

      {"round", "round(x)", exact, [](In in) { return std::round(in.x); }},
      {"modf", "modf(x, &stored)", exact,
       [](In in) { return std::copysign(std::isinf(in.x) ? 0 : std::fmod(in.x, 1), in.x); }},
      {"fract", "fract(x, &stored)", {1, 1, 1}, fract},
      {"fract_below_one", "fract(x, &stored) == 1 ? 1 : 0", exact, [](In) { return 0.0L; }},
      {"fract_floor", "fract(x, &stored), stored", exact, [](In in) { return std::floor(in.x); }},
      {"frexp", "frexp(x, &count)", exact, mantissa},
      {"frexp_exponent", "frexp(x, &count), count", exact, exponent},
      {"logb", "logb(x)", exact, [](In in) { return std::logb(in.x); }},
      {"ilogb", "clamp(ilogb(x), -2000, 2000)", exact,
       [](In in) { return std::fmax(std::fmin(std::logb(in.x), 2000), -2000); }},
      {"ldexp", "ldexp(x, n)", rounded, [](In in) { return std::ldexp(in.x, in.n); }},
      {"fma", "fma(x, y, z)", {-1, 0.5, 0.5}, [](In in) { return std::fma(in.x, in.y, in.z); }},
      {"fma_cancelling",
       "fma(x, y, -rint(x) * rint(y))",
       {-1, 0.5, 0.5},
       [](In in) { return std::fma(in.x, in.y, -std::rint(in.x) * std::rint(in.y)); },
       are_moderate},
      {"fmod", "fmod(x, y)", exact, [](In in) { return std::fmod(in.x, in.y); }},
      {"remainder", "remainder(x, y)", exact, [](In in) { return std::remainder(in.x, in.y); }},
      {"remquo", "remquo(x, y, &count), count", exact, low_quotient_bits},

      {"hypot", "hypot(x, y)", within(4), [](In in) { return std::hypot(in.x, in.y); }},
      {"length", "length((T3)(x, y, z))", within(3), length},
      {"distance", "distance((T2)(x, 0), (T2)(0, y))", within(4),
       [](In in) {
         return length({in.x, in.y, 0, 0});
       }},
      {"normalize", "normalize((T3)(x, y, z)).x", within(5), normalized_x},
      {"fast_normalize", "fast_normalize((T3)(x, y, z)).x", loose_float, normalized_x,
       are_moderate},
      {"degrees", "degrees(x)", within(2), [](In in) { return in.x * 180 / pi; }},
      {"radians", "radians(x)", within(2), [](In in) { return in.x / 180 * pi; }},
      {"sign", "sign(x)", exact,
       [](In in) { return std::isnan(in.x) ? 0 : std::copysign(in.x == 0 ? 0.0L : 1, in.x); }},

      {"half_exp", "half_exp(x)", loose_float, [](In in) { return std::exp(in.x); }},
      {"half_log", "half_log(x)", loose_float, [](In in) { return std::log(in.x); }},
      {"half_powr", "half_powr(x, y)", loose_float, powr, is_positive_moderate},
      {"half_sin", "half_sin(x)", loose_float, [](In in) { return std::sin(in.x); }, is_half_angle},
      {"relaxed_exp",
       "exp(x)",
       {-1, 19, -1},
       [](In in) { return std::exp(in.x); },
       are_moderate,
       relaxed},
      {"relaxed_log2",
       "log2(x)",
       {-1, 3, -1},
       [](In in) { return std::log2(in.x); },
       [](In in) { return in.x > 0 && is_far_from_one(in); },
       relaxed},
      {"relaxed_sin",
       "sin(x) + 3",
       {-1, 2048, -1},
       [](In in) { return std::sin(in.x) + 3; },
       is_within_pi,
       relaxed},
      {"relaxed_pow", "pow(x, rint(y))", loose_float,
       [](In in) { return std::pow(in.x, std::rint(in.y)); }, are_moderate, relaxed},
      {"relaxed_tan", "tan(x)", loose_float, [](In in) { return std::tan(in.x); }, are_moderate,
       relaxed},
  };
  return functions;
}

}  // namespace trefoil::test
