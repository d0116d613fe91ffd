// Division and the square root, correctly rounded, for a device that only approximates them. Nothing
// here may use the operation that it defines.

#if WIDTH == 32

// These two serve `half`, whose operands are far inside the range of a float. One correction leaves
// an error that is too small to change the rounding to half.

real builtin_divide(real a, real b) {
  return pick(is_finite_non_zero(a) & is_finite_non_zero(b), divide(a, b), a / b);
}

real builtin_sqrt(real x) {
  const real root = native_sqrt(x);
  return pick(is_finite_non_zero(root), root - cancel(root, root, -x) / (2 * root), root);
}

#else

// For a finite x above zero: its mantissa in [1, 2), and its exponent.
static real mantissa_of(real x, int* exponent) {
  const bool denormal = x < SMALLEST_NORMAL;
  const word bits = as_word(pick(denormal, x * 0x1p54, x));
  *exponent = (int)(bits >> FRACTION_BITS) - (denormal ? BIAS + 54 : BIAS);
  return as_real((bits & FRACTION_MASK) | as_word((real)1));
}

// A float that divides as `x` does, if x is zero, infinite or NaN, and otherwise only has its sign.
static float stand_in(real x) { return (float)pick(is_finite_non_zero(x), copysign(1, x), x); }

real builtin_divide(real a, real b) {
  int above, below;
  const real dividend = mantissa_of(fabs(a), &above), divisor = mantissa_of(fabs(b), &below);
  real reciprocal = native_recip((float)divisor);
  reciprocal = fma(fma(-divisor, reciprocal, 1), reciprocal, reciprocal);
  real quotient = dividend * reciprocal;
  quotient = fma(fma(-divisor, quotient, dividend), reciprocal, quotient);

  // That is within one unit. Scaling rounds a denormal once more, so the last choice is made between
  // scaled neighbours, by their remainders, which are exact. The scale needs two factors.
  const int exponent = clamp(above - below, -1100, 1100), first = exponent >> 1;
  const int second = exponent - first;
  const real near = quotient * power_of_two(BIAS + first) * power_of_two(BIAS + second);
  const real back = power_of_two(BIAS - first), rest_back = power_of_two(BIAS - second);
  const real left = fma(-divisor, near * back * rest_back, dividend);
  const real other = as_real(as_word(near) + (left > 0 ? 1 : -1));
  const real other_left = fma(-divisor, other * back * rest_back, dividend);
  const bool better = (fabs(other_left) < fabs(left)) & (near < INFINITE);

  const real magnitude = pick(better, other, near);
  return pick(is_finite_non_zero(a) & is_finite_non_zero(b),
              flip_sign(magnitude, as_word(a) ^ as_word(b)), stand_in(a) * native_recip(stand_in(b)));
}

real builtin_sqrt(real x) {
  int exponent;
  const real mantissa = mantissa_of(x, &exponent), square = pick(exponent & 1, 2 * mantissa, mantissa);
  const real inverse = native_rsqrt((float)square);
  real root = square * inverse, half_inverse = HALF * inverse;
  const real error = fma(-half_inverse, root, HALF);
  root = fma(root, error, root);
  half_inverse = fma(half_inverse, error, half_inverse);
  root = fma(fma(-root, root, square), half_inverse, root);

  // Tuckerman's test: the right root r has r * (r - unit) < square <= r * (r + unit).
  const real above = as_real(as_word(root) + 1), below = as_real(as_word(root) - 1);
  root = pick(fma(-root, above, square) > 0, above, pick(fma(-root, below, square) > 0, root, below));
  return pick((x > 0) & (x < INFINITE), root * power_of_two(BIAS + (exponent >> 1)),
              pick(x < 0, NOT_A_NUMBER, x));
}

#endif
