// Logarithms and the inverse hyperbolic functions. The argument is 2^e (1 + f), with 1 + f within
// a factor of sqrt(2) from 1.

#define SQRT_HALF BY_WIDTH(0x1.6a09e6p-1, 0x1.6a09e667f3bcdp-1)

// log1p(f) = f + x y, and the product is small beside f.
static real2 log1p_excess(real f) {
#if WIDTH == 32
  return (real2)(f * f, log1p_tail(f));
#else
  // log1p(f) = 2 atanh(s), and 2 s = f - s f.
  const real s = f / (2 + f), square = s * s;
  return (real2)(s, mad(square, atanh_tail(square), -f));
#endif
}

real builtin_log(real x) {
  const Split parts = split(x, SQRT_HALF);
  const real f = parts.mantissa - 1;
  const real2 excess = log1p_excess(f);
  return mad(parts.exponent, LN_2.x, mad(excess.x, excess.y, f));
}

// factor * log(mantissa)
static real scaled_log(real mantissa, real2 factor) {
  const real f = mantissa - 1;
  const real2 excess = log1p_excess(f);
  return mad(f, factor.x, mad(excess.x * factor.x, excess.y, f * factor.y));
}

real builtin_log2(real x) {
  const Split parts = split(x, SQRT_HALF);
  return parts.exponent + scaled_log(parts.mantissa, LOG2_E);
}

real builtin_log10(real x) {
  const Split parts = split(x, SQRT_HALF);
  const real rest = mad(within(parts.exponent, LARGEST_SCALE), LOG10_2.y,
                        scaled_log(parts.mantissa, LOG10_E));
  return mad(parts.exponent, LOG10_2.x, rest);
}

real builtin_log1p(real x) {
  const real sum = 1 + x;
  const Split parts = split(sum, SQRT_HALF);
  const real f = parts.mantissa - 1;
  // What rounding took from the sum, divided by the sum. 1 - f is near enough to 1 / (1 + f).
  const real lost = (x - (sum - 1)) * power_of_two(as_word((ROUNDER + BIAS) - parts.exponent));
  const real correction = pick(fabs(parts.exponent) < BIAS - 1, mad(-lost, f, lost), 0);
  const real2 excess = log1p_excess(f);
  const real small = mad(excess.x, excess.y, correction);
  return pick(fabs(x) < EPSILON / 4, x, mad(parts.exponent, LN_2.x, f + small));
}

// log1p(excess), or log(2 x) for an `x` so large that `excess` may have overflowed.
static real log1p_or_log_of_twice(real excess, real x) {
  const bool large = x > 1 / EPSILON;
  return builtin_log1p(pick(large, x, excess)) + pick(large, LN_2.x, 0);
}

real builtin_asinh(real x) {
  const real a = fabs(x);
  return flip_sign(log1p_or_log_of_twice(mad(a, a / (1 + sqrt(mad(a, a, 1))), a), a), as_word(x));
}

real builtin_acosh(real x) {
  const real above = pick(x < 1, NOT_A_NUMBER, x - 1);
  return log1p_or_log_of_twice(above + sqrt(mad(above, above, 2 * above)), x);
}

real builtin_atanh(real x) {
  const real a = fabs(x);
  return flip_sign(builtin_log1p(2 * a / (1 - a)) / 2, as_word(x));
}
