// exp and the hyperbolic functions. The argument is n ln 2 + r, with |r| <= ln 2 / 2.

// Beyond this, exp has overflowed or is zero.
#define EXP_LIMIT BY_WIDTH(110.0, 760.0)
// Beyond this, exp(-x) is lost beside 1.
#define EXP_NEGLIGIBLE BY_WIDTH(20.0, 40.0)

static real within(real x, real limit) { return at_most(at_least(x, -limit), limit); }

// factor * exp(x + small)
static real scaled_exp(real factor, real x, real small) {
  const real rounded = mad(x, LOG2_E.x, SCALE_ROUNDER);
  return scale(factor * exp_reduced(subtract_ln2(x, rounded - SCALE_ROUNDER) + small), rounded);
}

#define LOG2_10 (real2)(0x1.a934fp+1f, 0x1.2f346ep-24f)

// 2^(x factor) by a GPU's own operation, which gets an argument small enough to be nearly exact.
// Both parts of the factor are positive, so an infinite x stays so.
static real native_power(real x, real2 factor) {
  const real rounder = ROUNDER + BIAS;
  const real rounded = fmin(fmax(mad(x, factor.x, rounder), ROUNDER + 1), ROUNDER + 2 * BIAS);
  const real r = mad(x, factor.y, mad(x, factor.x, rounder - rounded));
  return native_exp2((float)r) * power_of_two(as_word(rounded));
}

// For |r| <= 1 / 2.
static real exp2_near_zero(real r) {
  return exp2_is_accurate() ? native_exp2((float)r) : exp2_reduced(r);
}

real builtin_exp(real x) {
  if (exp2_is_accurate()) return native_power(x, LOG2_E);
  x = within(x, EXP_LIMIT);
  const real rounded = mad(x, LOG2_E.x, SCALE_ROUNDER);
  return scale(exp_reduced(subtract_ln2(x, rounded - SCALE_ROUNDER)), rounded);
}

real builtin_exp2(real x) {
  if (exp2_is_accurate() & !keeps_denormals()) return native_exp2((float)x);
  x = within(x, LARGEST_SCALE);
  const real rounded = x + SCALE_ROUNDER;
  return scale(exp2_near_zero(x - (rounded - SCALE_ROUNDER)), rounded);
}

real builtin_exp10(real x) {
  if (exp2_is_accurate()) return native_power(x, LOG2_10);
  x = within(x, EXP_LIMIT / 2);
  const real rounded = mad(x, 1 / LOG10_2.x, SCALE_ROUNDER);
  return scale(exp10_reduced(subtract_log10_2(x, rounded - SCALE_ROUNDER)), rounded);
}

// expm1(x) * 2^-down, for an `x` that keeps 2^(n - down) normal.
static real expm1_scaled_down(real x, int down) {
  const real rounder = ROUNDER + (BIAS - down);
  const real rounded = mad(x, LOG2_E.x, rounder);
  const real r = subtract_ln2(x, rounded - rounder);
  const real power = power_of_two(as_word(rounded));
  return mad(power, mad(r * r, expm1_tail(r), r), power - power_of_two(BIAS - down));
}

real builtin_expm1(real x) {
  const real bounded = at_most(at_least(x, -EXP_NEGLIGIBLE), BY_WIDTH(89.0, 710.0));
  return pick(fabs(x) < EPSILON / 4, x, 2 * expm1_scaled_down(bounded, 1));
}

real builtin_tanh(real x) {
  const real grown = expm1_scaled_down(2 * at_most(fabs(x), EXP_NEGLIGIBLE / 2), 0);
  return flip_sign(divide(grown, grown + 2), as_word(x));
}

// With P = 2^n / 2 and Q = sign 2^-n / 2, this is (P + Q) cosh r + (P - Q) sinh r. It is worked
// out at a quarter of its size, because P overflows before the result does.
static real hyperbolic(real x, real sign) {
  x = at_most(fabs(x), BY_WIDTH(90.0, 711.0));
  const real rounder = ROUNDER + (BIAS - 3);
  const real rounded = mad(x, LOG2_E.x, rounder);
  const real n = rounded - rounder;
  const real r = subtract_ln2(x, n), square = r * r;
  const real p = power_of_two(as_word(rounded));
  const real q = power_of_two(as_word(rounder - at_most(n, FRACTION_BITS)));
  const real even = mad(sign, q, p), odd = mad(-sign, q, p);
  const real sinh_r = mad(r * square, sinh_tail(square), r);
  return 4 * (even + mad(odd, sinh_r, even * square * cosh_tail(square)));
}

real builtin_cosh(real x) { return hyperbolic(x, 1); }

real builtin_sinh(real x) {
  return pick(fabs(x) < EPSILON, x, flip_sign(hyperbolic(x, -1), as_word(x)));
}
