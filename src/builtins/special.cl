// The error and gamma functions.

real builtin_erf(real x) {
  const real a = fabs(x), square = a * a;
  const real value = a * (erf_reduced_numerator(square) / erf_reduced_denominator(square));
  return flip_sign(pick(a > BY_WIDTH(3.875, 6.0), 1, at_most(value, 1)), as_word(x));
}

real builtin_erfc(real x) {
  const real a = at_most(fabs(x), BY_WIDTH(10.25, 27.5)), square = a * a;
  const real factor = erfc_scaled_numerator(a) / erfc_scaled_denominator(a);
  const real value = scaled_exp(factor, -square, cancel(-a, a, square));
  return pick(x < 0, 2 - value, value);
}

// gamma(a) exp(a) / a^(a - 1/2), for a >= 1.
static real stirling_factor(real a) {
  const real inverse = 1 / a;
  return stirling_factor_numerator(inverse) / stirling_factor_denominator(inverse);
}

// Stirling's formula gives gamma(b) for b = |x|, or |x| + 1 if that is below 1. A negative x uses
// gamma(x) = pi / (sinpi(x) |x| gamma(|x|)).
real builtin_tgamma(real x) {
  const real a = fabs(x);
  const real b = pick(a < 1, a + 1, at_most(a, BY_WIDTH(48.0, 200.0)));

  // The power of two is (b - 1/2) log2 b - b log2 e = n + r.
  const real2 log2_b = precise_log2(split_normal(b, SQRT_HALF));
  const real weight = b - HALF;
  const real up = rint(weight * log2_b.x), down = rint(b * LOG2_E.x);
  const real fraction = (cancel(weight, log2_b.x, -up) - cancel(b, LOG2_E.x, -down)) +
                        mad(weight, log2_b.y, -b * LOG2_E.y);
  const real carry = rint(fraction), n = up - down + carry;
  const real mantissa = exp2_reduced(fraction - carry) * stirling_factor(b);

  const real sine = builtin_sinpi(x);
  const real reflected = PI.x / (sine * pick(a < 1, 1, a) * mantissa);
  const real gamma = scale(pick(x < 0, reflected, mantissa / pick(a < 1, x, 1)),
                           SCALE_ROUNDER + pick(x < 0, -n, n));
  // Small factorials come out exact.
  const real of_integer = pick(x < 0, NOT_A_NUMBER, rint(gamma));
  return pick(a < EPSILON / 4, 1 / x, pick(x == rint(x), of_integer, gamma));
}

real builtin_lgamma_r(real x, int* sign) {
  const real a = fabs(x), log_a = builtin_log(a);
  const real t = pick(a < 1, a, a - 1);
  const real small = t * (t - 1) * lgamma_between_zeros_numerator(t) /
                     lgamma_between_zeros_denominator(t);
  const real large = mad(a - HALF, log_a - 1, builtin_log(stirling_factor(a)) - HALF);
  const real of_size = without_negative_zero(pick(a > 8, large, small - pick(a < 1, log_a, 0)));

  const real sine = builtin_sinpi(x);
  const real log_sine = pick(a < EPSILON, log_a, builtin_log(fabs(sine) * INVERSE_PI.x));
  const bool pole = (x <= 0) & (x == rint(x));
  const real value = pick(x < 0, -log_sine - (of_size + log_a), of_size);
  *sign = pole ? 0 : ((x < 0) & (sine < 0)) ? -1 : 1;
  return pick(pole, INFINITE, value);
}

real builtin_lgamma(real x) {
  int sign;
  return builtin_lgamma_r(x, &sign);
}
