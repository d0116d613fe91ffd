// pow and its relatives, as exp2(y log2 x). The product can be as large as the exponent range, so
// the logarithm needs that many extra bits.

// As the sum of two parts.
static real2 precise_log2(Split parts) {
  // log2(1 + f) = 2 atanh(s) / ln 2 = s (k + s^2 tail)
  const real2 k = 2 * LOG2_E;
  const real f = parts.mantissa - 1;
  const real inverse = 1 / (f + 2);
  const real s = f * inverse;
  const real s_lost = cancel(-s, f, mad(-2, s, f)) * inverse;
  const real square = s * s, tail = log2_tail(square);
  const real factor = mad(square, tail, k.x);
  const real factor_lost = mad(square, tail, k.x - factor) + k.y;
  const real slope = mad(square, (real)1.025f * k.x, k.x);  // Near k / (1 - s^2).
  const real sum = mad(s, factor, parts.exponent);
  const real sum_lost = cancel(s, factor, parts.exponent - sum);
  return (real2)(sum, mad(s_lost, slope, mad(s, factor_lost, sum_lost)));
}

// exp2(a b + small)
static real exp2_of_product(real a, real b, real small) {
  const real product = a * b;
  const real rounded = within(product, LARGEST_SCALE) + SCALE_ROUNDER;
  const real r = cancel(a, b, SCALE_ROUNDER - rounded) + small;
  return scale(exp2_near_zero(pick(fabs(product) > LARGEST_SCALE, 0, r)), rounded);
}

// Programs convert pow(10, 2) to an integer, so it must not fall just short of 100.
static real whole_if(bool is_natural_power, real x, real result) {
  return pick(is_natural_power & (x == rint(x)), rint(result), result);
}

// x^y, or NaN where y log x is NaN.
static real power(real x, real y) {
  const real2 log2_x = precise_log2(split(x, SQRT_HALF));
  return exp2_of_product(y, log2_x.x, y * log2_x.y);
}

// The same for a `y` in two parts.
static real power_precisely(real x, real2 y) {
  const real2 log2_x = precise_log2(split(x, SQRT_HALF));
  return exp2_of_product(y.x, log2_x.x, mad(y.y, log2_x.x, y.x * log2_x.y));
}

// pow(x, y) from |x|^y.
static real with_sign_of_power(real magnitude, real x, real y) {
  const bool fractional = trunc(y) != y;
  const bool odd = !fractional & (trunc(y / 2) != y / 2);
  const real result = pick(odd, copysign(magnitude, x), magnitude);
  return pick(fractional & (x < 0) & (x > -INFINITE), NOT_A_NUMBER, result);
}

real builtin_pow(real x, real y) {
  real result = whole_if(y == fabs(rint(y)), x, power(fabs(x), y));
  if (is_negative(x) | is_nan(result)) {
    const bool one = (y == 0) | (x == 1) | ((x == -1) & !is_nan(y));
    result = with_sign_of_power(pick(one, 1, result), x, y);
  }
  return result;
}

real builtin_powr(real x, real y) { return power(x, y); }

// A float cannot hold every int.
static real2 exact_integer(int n) {
  const real upper = n & ~0xff, lower = n & 0xff;
  const real sum = upper + lower;
  return (real2)(sum, (upper - sum) + lower);
}

static real with_sign_if_odd(real magnitude, real x, int n) {
  return flip_sign(magnitude, as_word(x) & ((word)n << (WIDTH - 1)));
}

real builtin_pown(real x, int n) {
  const real magnitude = whole_if(n > 0, x, power_precisely(fabs(x), exact_integer(n)));
  return pick(n == 0, 1, with_sign_if_odd(magnitude, x, n));
}

static bool is_small_power(real y) { return (2 * y == trunc(2 * y)) & (y >= -3) & (y < 8); }

static real small_power(real x, real y) {
  const int halves = 2 * fabs(y);
  if (halves & 1) x = pick(x == -INFINITE, INFINITE, without_negative_zero(x));
  const real base = y < 0 ? 1 / x : x, square = base * base;
  const real root = y < 0 ? 1 / sqrt(x) : sqrt(x);
  return pick(halves & 1, root, 1) * pick(halves & 2, base, 1) * pick(halves & 4, square, 1) *
         pick(halves & 8, square * square, 1);
}

// These two are used where the exponent is a literal, so that their conditions fold away.
real builtin_literal_pow(real x, real y) {
  return is_small_power(y) ? small_power(x, y) : builtin_pow(x, y);
}

real builtin_literal_pown(real x, int n) {
  return is_small_power(n) ? small_power(x, n) : builtin_pown(x, n);
}

real builtin_rootn(real x, int n) {
  const real inverse = 1 / (real)n;
  const real root = power_precisely(fabs(x), (real2)(inverse, cancel(-inverse, n, 1) * inverse));
  return pick((n == 0) | ((x < 0) & !(n & 1)), NOT_A_NUMBER, with_sign_if_odd(root, x, n));
}

static real newton_cbrt(real estimate, real x) {
  return mad(divide(x, estimate * estimate) - estimate, (real)1 / 3, estimate);
}

real builtin_cbrt(real x) {
  const Split parts = split(fabs(x), SQRT_HALF);
  const real rounded = mad(parts.exponent, (real)1 / 3, ROUNDER + BIAS);
  const real left = mad(rounded - (ROUNDER + BIAS), -3, parts.exponent);  // -1, 0 or 1.
  const real reduced = parts.mantissa * power_of_two(as_word(left + (ROUNDER + BIAS)));
  const real cbrt_of_power = mad(mad(left, (real)0.026810788f, (real)0.23311026f), left, 1);
  real root = newton_cbrt(cbrt_estimate(parts.mantissa) * cbrt_of_power, reduced);
  if (WIDTH == 64) root = newton_cbrt(root, reduced);
  root = flip_sign(root * power_of_two(as_word(rounded)), as_word(x));
  return pick(fabs(parts.exponent) < INFINITE, root, special(x));
}

// A GPU's own operation is accurate enough for float, and more so than its division.
real builtin_rsqrt(real x) {
  if (rsqrt_is_accurate()) return device_rsqrt(x);
  return division_is_exact() ? 1 / sqrt(x) : native_rsqrt((float)x);
}
