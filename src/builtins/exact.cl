// The functions whose results are exact.

// Adding the number just below a half keeps smaller fractions from rounding up.
real builtin_round(real x) { return trunc(x + copysign(HALF - EPSILON / 4, x)); }

real builtin_modf(real x, real* whole) {
  *whole = trunc(x);
  return copysign(pick(x == *whole, 0, x - *whole), x);
}

real builtin_fract(real x, real* whole) {
  *whole = floor(x);
  const bool keeps_sign = (x == 0) | (fabs(x) == INFINITE);
  return pick(keeps_sign, copysign(0, x), at_most(x - *whole, 1 - EPSILON / 2));
}

real builtin_logb(real x) { return split(fabs(x), 1).exponent; }

int builtin_ilogb(real x) {
  const int exponent = within(builtin_logb(x), LARGEST_SCALE);
  return is_finite_non_zero(x) ? exponent : is_zero(x) ? FP_ILOGB0 : INT_MAX;
}

real builtin_frexp(real x, int* exponent) {
  const Split parts = split(fabs(x), 1);
  const bool ordinary = is_finite_non_zero(x);
  *exponent = pick(ordinary, parts.exponent + 1, 0);
  return pick(ordinary, copysign(parts.mantissa * HALF, x), special(x));
}

real builtin_ldexp(real x, int n) {
  real result = x * power_of_two((uint)n + BIAS);
  if ((uint)n + (BIAS - 1) >= 2 * BIAS) {
    const Split parts = split(fabs(x), 1);
    const real exponent = within(parts.exponent + n, LARGEST_SCALE);
    result = pick(is_nan(x), x, copysign(scale(parts.mantissa, exponent + SCALE_ROUNDER), x));
  }
  return result;
}

// divide_magnitudes() for any operands, by long division of the mantissas.
// With `nearest` the quotient is rounded here, where no denormal can have been flushed.
real2 rare_divide_magnitudes(real a, real b, int nearest) {
  const bool invalid = !(a < INFINITE) | is_zero(b) | is_nan(b);
  if (invalid | (a < b)) return (real2)(pick(invalid, NOT_A_NUMBER, pick(is_zero(a), 0, a)), 0);
  const Split dividend = split(a, 1), divisor = split(b, 1);
  const word step = (as_word(divisor.mantissa) & FRACTION_MASK) | EXPONENT_UNIT;
  word left = (as_word(dividend.mantissa) & FRACTION_MASK) | EXPONENT_UNIT;
  uint quotient = 0;
  for (int shifts = dividend.exponent - divisor.exponent; shifts >= 0; --shifts) {
    const bool fits = (signed_word)left >= (signed_word)step;
    left = (fits ? left - step : left) << 1;
    quotient = 2 * quotient + fits;
  }
  if (nearest & ((signed_word)(left + (quotient & 1)) > (signed_word)step)) {
    left -= 2 * step;
    ++quotient;
  }
  const real mantissa = (real)(signed_word)left * (EPSILON / 2);
  return (real2)(scale(mantissa, divisor.exponent + SCALE_ROUNDER), quotient & 0x7f);
}

// The remainder of a / b, in [0, b), and a number whose lowest seven bits are the quotient's. With
// `nearest` it may be the remainder that is nearest to zero.
static real2 divide_magnitudes(real a, real b, bool nearest) {
  if (!mad_is_fused()) return rare_divide_magnitudes(a, b, nearest);
  const real ratio = a / b;
  const real guess = pick(a < b, 0, rint(ratio));  // The quotient, or one more.
  const real left = mad(-guess, b, a);
  real2 result = (real2)(left + pick(left < 0, b, 0), guess - pick(left < 0, 1, 0));
  const bool may_be_denormal = b < 2 * SMALLEST_NORMAL / EPSILON;
  if (!(ratio < 1 / (16 * EPSILON)) | is_nan(left) | may_be_denormal) {
    result = rare_divide_magnitudes(a, b, nearest);
  }
  return result;
}

real builtin_fmod(real x, real y) {
  return flip_sign(divide_magnitudes(fabs(x), fabs(y), false).x, as_word(x));
}

real builtin_remquo(real x, real y, int* low_bits) {
  const real b = fabs(y);
  const real2 result = divide_magnitudes(fabs(x), b, true);
  const uint quotient = as_word(result.y + ROUNDER);
  const real beyond = b - result.x;
  const bool up = (result.x > beyond) | ((result.x == beyond) & quotient);
  const int size = (quotient + up) & 0x7f;
  *low_bits = is_negative(x) != is_negative(y) ? -size : size;
  return flip_sign(pick(up, -beyond, result.x), as_word(x));
}

real builtin_remainder(real x, real y) {
  int low_bits;
  return builtin_remquo(x, y, &low_bits);
}
