#pragma once

// The library is compiled once for each WIDTH, 32 and 64. This gives the types for that width, and
// the exact operations that the functions are built from.
//
// The code is meant to run many work-items wide. A conditional expression becomes a select, and
// an `if` statement is a rare path that a vector skips when no lane takes it. A function named
// rare_ stays a call where the driver has calls. Nothing is contracted or rearranged: `mad` is
// fused where the device can, and every other operation rounds once.

#pragma OPENCL FP_CONTRACT OFF
#pragma clang diagnostic ignored "-Wbitwise-instead-of-logical"

#if WIDTH == 32
typedef float real;
typedef float2 real2;
typedef float3 real3;
typedef float4 real4;
typedef uint word;
typedef int signed_word;
#define as_real as_float
#define as_word as_uint
#define BY_WIDTH(for_float, for_double) (for_float##f)
#define FRACTION_BITS 23
#define BIAS 127
#include "coefficients_32.h"
#else
typedef double real;
typedef double2 real2;
typedef double3 real3;
typedef double4 real4;
typedef ulong word;
typedef long signed_word;
#define as_real as_double
#define as_word as_ulong
#define BY_WIDTH(for_float, for_double) (for_double)
#define FRACTION_BITS 52
#define BIAS 1023
#include "coefficients_64.h"
#endif

#define SIGN_BIT ((word)1 << (WIDTH - 1))
#define EXPONENT_UNIT ((word)1 << FRACTION_BITS)
#define FRACTION_MASK (EXPONENT_UNIT - 1)
#define SMALLEST_NORMAL BY_WIDTH(0x1p-126, 0x1p-1022)
#define EPSILON BY_WIDTH(0x1p-23, 0x1p-52)
#define HALF ((real)0.5f)
#define INFINITE ((real)INFINITY)
#define NOT_A_NUMBER ((real)NAN)

// Adding this to a small number rounds it to an integer, which the sum's low bits then hold.
#define ROUNDER BY_WIDTH(0x1.8p23, 0x1.8p52)

// Facts about the device. Each becomes a constant when a function is loaded.
int mad_is_fused(void);
int division_is_exact(void);
int exp2_is_accurate(void);  // native_exp2 is within 2 ulp.
int rsqrt_is_accurate(void);
int ldexp_is_exact(void);
int keeps_denormals(void);

// The device's own operations, for where those facts hold.
real device_rsqrt(real x);
real device_ldexp(real x, real whole);

static real pick(bool condition, real if_true, real if_false) {
  return condition ? if_true : if_false;
}

// These let a NaN in `x` through, and are one instruction on a CPU.
static real at_most(real x, real limit) { return pick(limit < x, limit, x); }
static real at_least(real x, real limit) { return pick(x < limit, limit, x); }

static real flip_sign(real x, word sign) { return as_real(as_word(x) ^ (sign & SIGN_BIT)); }
// Adding zero would do, but llvmpipe leaves that out.
static real without_negative_zero(real x) { return pick(x == 0, 0, x); }
// A device that may flush denormals need not do so in each operation.
static bool is_zero(real x) { return keeps_denormals() ? x == 0 : fabs(x) < SMALLEST_NORMAL; }
// For a zero, an infinity or a NaN. A denormal that has counted as zero becomes one.
static real special(real x) {
  return keeps_denormals() ? x + x : as_real(as_word(x) & (is_zero(x) ? SIGN_BIT : ~(word)0));
}
static bool is_negative(real x) { return (signed_word)as_word(x) < 0; }
static bool is_nan(real x) { return x != x; }
static bool is_finite_non_zero(real x) { return !is_zero(x) & (fabs(x) < INFINITE); }

static bool is_positive_normal(real x) {
  return as_word(x) - EXPONENT_UNIT < 2 * BIAS * EXPONENT_UNIT;
}

static real power_of_two(word biased_exponent) { return as_real(biased_exponent << FRACTION_BITS); }

// What rounding takes from a * b, by Dekker's method. The halves of `b` are rounded, which leaves
// every partial product exact; those of `a` are cut, so that any finite `a` will do.
static real product_error(real a, real b) {
  const word unit = (word)1 << (FRACTION_BITS / 2 + 1);
  const real a_high = as_real(as_word(a) & -unit), a_low = a - a_high;
  const real b_high = as_real((as_word(b) + unit / 2) & -unit), b_low = b - b_high;
  return a_high * b_high - a * b + a_low * b_high + a_high * b_low + a_low * b_low;
}

// a * b + c without rounding the product, for a `c` that nearly cancels it.
static real cancel(real a, real b, real c) {
  return mad_is_fused() ? mad(a, b, c) : (a * b + c) + product_error(a, b);
}

// For operands and a quotient that are finite and not near the ends of the range.
static real divide(real a, real b) {
  const real quotient = a / b;
  if (division_is_exact()) return quotient;
  return copysign(quotient - cancel(quotient, b, -a) / b, quotient);
}

// A real2 can stand for the sum of a leading part x and a small part y.
static real times(real value, real2 factor) { return mad(value, factor.x, value * factor.y); }

// value = mantissa * 2^exponent
typedef struct {
  real mantissa;
  real exponent;
} Split;

// The mantissa is in [lowest, 2 lowest).
static Split split_normal(real x, real lowest) {
  const word moved = as_word(x) + (as_word((real)1) - as_word(lowest));
  const real biased = as_real((moved >> FRACTION_BITS) | as_word(ROUNDER));
  return (Split){as_real((moved & FRACTION_MASK) + as_word(lowest)), biased - (ROUNDER + BIAS)};
}

// The same for any `x`. Where its logarithm is infinite or NaN the exponent is that, and the
// mantissa is some finite number.
static Split split(real x, real lowest) {
  Split parts = split_normal(x, lowest);
  if (!is_positive_normal(x)) {
    real positive = x;
    if (keeps_denormals()) {
      parts = split_normal(x * (1 / EPSILON), lowest);
      positive = pick(x < SMALLEST_NORMAL, parts.exponent - FRACTION_BITS, x);
    }
    parts.exponent = pick(is_zero(x), -INFINITE, pick(x < 0, NOT_A_NUMBER, positive));
  }
  return parts;
}

// n + SCALE_ROUNDER holds an exponent n in the form that scale() takes.
#define SCALE_ROUNDER (ROUNDER + 2 * BIAS)
#define LARGEST_SCALE (2 * BIAS - 16)

// x * 2^n, for x near 1 and |n| <= LARGEST_SCALE. Two factors reach both overflow and the
// denormals, with one rounding.
static real scale(real x, real rounded_n) {
  if (ldexp_is_exact()) return device_ldexp(x, rounded_n - SCALE_ROUNDER);
  const word first = as_word(rounded_n) >> 1;
  return x * power_of_two(first) * power_of_two(as_word(rounded_n) - first);
}
