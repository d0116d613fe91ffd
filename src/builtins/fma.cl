// fma for drivers without one, by Boldo and Melquiond's method: the product and the sum are made
// exact in three terms, and the two small ones are added with rounding to odd.

// The sum, and what rounding took from it.
static real2 exact_sum(real a, real b) {
  const real sum = a + b, b_part = sum - a;
  return (real2)(sum, (a - (sum - b_part)) + (b - b_part));
}

// The result, and a number with the sign of what rounding took from it. Nothing may overflow or
// underflow on the way.
static real2 fma_in_range(real a, real b, real c) {
  const real2 large = exact_sum(a * b, c);
  const real2 small = exact_sum(large.y, product_error(a, b));
  const word towards_zero = as_word(small.x) - (is_negative(small.x) != is_negative(small.y));
  return exact_sum(large.x, pick(small.y == 0, small.x, as_real(towards_zero | 1)));
}

real rare_fma(real a, real b, real c) {
  if (!(is_finite_non_zero(a) & is_finite_non_zero(b))) return a * b + c;
  if (c == 0) return a * b;
  const Split first = split(fabs(a), 1), second = split(fabs(b), 1), third = split(fabs(c), 1);
  const real exponent = first.exponent + second.exponent, gap = third.exponent - exponent;
  if (!(gap < FRACTION_BITS + 5)) return c;

  // Far below the product, only the sign of c matters.
  const real addend = scale(third.mantissa, at_least(gap, -3 * FRACTION_BITS) + SCALE_ROUNDER);
  const real2 sum =
      fma_in_range(copysign(first.mantissa, a), copysign(second.mantissa, b), copysign(addend, c));
  const int n = exponent;
  const real result = builtin_ldexp(sum.x, n);

  // A denormal result is rounded twice, which goes wrong if the first rounding made a tie.
  const real smallest = SMALLEST_NORMAL * EPSILON;
  const real excess = sum.x - builtin_ldexp(result, -n);
  const bool false_tie = (sum.y != 0) & (excess != 0) &
                         (2 * excess == copysign(builtin_ldexp(smallest, -n), sum.y));
  return pick(false_tie, copysign(result + copysign(smallest, sum.y), sum.x), result);
}

real builtin_fma(real a, real b, real c) {
  const real limit = BY_WIDTH(0x1p36, 0x1p400);
  const real smaller = at_most(fabs(a), fabs(b)), larger = at_least(fabs(b), fabs(a));
  real result = pick(smaller == 0, a * b + c, fma_in_range(a, b, c).x);
  const bool in_range = ((smaller == 0) | (smaller > 1 / limit)) & (larger < limit) &
                        ((c == 0) | (fabs(c) > 1 / (limit * limit))) & (fabs(c) < limit * limit);
  if (!in_range) result = rare_fma(a, b, c);
  return result;
}
