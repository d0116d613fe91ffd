// sin, cos and tan. The size of the argument is n pi / 2 + r, with |r| <= pi / 4.

// x is r. The lowest bits of y are those of n.
typedef real2 Reduced;

static word shift_in(word upper, word lower, uint count) {
  return (upper << count) | (lower >> 1 >> (WIDTH - 1 - count));
}

// For x >= 1. Its mantissa is multiplied by the three words of 2 / pi that decide the product
// modulo 4; the earlier bits add multiples of 4, and the later ones are too small to matter.
static Reduced reduce_huge(real x) {
  const word mantissa = (as_word(x) & FRACTION_MASK) | EXPONENT_UNIT;
  const uint start = (uint)(as_word(x) >> FRACTION_BITS) + (WIDTH - 2 - FRACTION_BITS - BIAS);
  const uint index = min(start, (uint)(WIDTH - 2 - FRACTION_BITS + BIAS)) / WIDTH;
  const uint offset = start % WIDTH;
  const word first = shift_in(two_over_pi[index], two_over_pi[index + 1], offset);
  const word second = shift_in(two_over_pi[index + 1], two_over_pi[index + 2], offset);
  const word third = shift_in(two_over_pi[index + 2], two_over_pi[index + 3], offset);
  const word carried = mul_hi(mantissa, third);
  const word lower = mantissa * second + carried;
  const word upper = mantissa * first + mul_hi(mantissa, second) + (lower < carried);

  // The fraction is a signed number of two words, taken in pieces that convert exactly.
  const uint piece = FRACTION_BITS + 1;
  const word top = shift_in(upper, lower, 2), bottom = lower << 2;
  const word middle = shift_in(top, bottom, piece);
  const real unit = EPSILON / 2;
  const real a = (real)((signed_word)top >> (WIDTH - piece)) * unit;
  const real b = (real)(signed_word)(middle >> (WIDTH - piece)) * (unit * unit);
  const real c = (real)(signed_word)((bottom << (2 * piece - WIDTH)) >> (WIDTH - piece));
  const real sum = a + b, lost = mad(c, unit * unit * unit, (a - sum) + b);
  const real2 half_pi = PI / 2;
  const real r = mad(sum, half_pi.x, mad(sum, half_pi.y, lost * half_pi.x));
  const word n = (upper + (SIGN_BIT >> 2)) >> (WIDTH - 2);
  return (Reduced)(pick(x < INFINITE, r, NOT_A_NUMBER), as_real(as_word(ROUNDER) | n));
}

static bool is_huge(real x) {
  return fabs(x) > (mad_is_fused() ? BY_WIDTH(0x1p17, 0x1p40) : BY_WIDTH(0x1p12, 0x1p25));
}

// For an argument that is not huge.
static Reduced reduce(real x) {
  x = fabs(x);
  const real rounded = mad(x, 2 * INVERSE_PI.x, ROUNDER), n = rounded - ROUNDER;
  const real r = mad_is_fused() ? subtract_half_pi_fused(x, n) : subtract_half_pi_unfused(x, n);
  return (Reduced)(r, rounded);
}

// For an argument in half turns.
static Reduced reduce_half_turns(real x) {
  x = fabs(x);
  x = mad(-2, rint(x / 2), x);
  const real rounded = mad(x, 2, ROUNDER);
  return (Reduced)(times(mad(rounded - ROUNDER, -HALF, x), PI), rounded);
}

static bool is_odd(Reduced angle) { return is_negative(as_real(as_word(angle.y) << (WIDTH - 1))); }

static real2 sine_and_cosine(Reduced angle) {
  const real r = angle.x, square = r * r;
  const real sine = mad(r * square, sin_tail(square), r), cosine = cos_reduced(square);
  const word n = as_word(angle.y);
  return (real2)(flip_sign(pick(is_odd(angle), cosine, sine), n << (WIDTH - 2)),
                 flip_sign(pick(is_odd(angle), sine, cosine), (n + 1) << (WIDTH - 2)));
}

real2 rare_sincos(real x) { return sine_and_cosine(reduce_huge(fabs(x))); }

// The rare path comes last, so that a kernel's sin(x) and cos(x) share all that is before it.
real builtin_sincos(real x, real* cosine) {
  real2 both = sine_and_cosine(reduce(x));
  if (is_huge(x)) both = rare_sincos(x);
  *cosine = both.y;
  return flip_sign(both.x, as_word(x));
}

real builtin_sin(real x) {
  real cosine;
  return builtin_sincos(x, &cosine);
}

real builtin_cos(real x) {
  real cosine;
  builtin_sincos(x, &cosine);
  return cosine;
}

real builtin_tan(real x) {
  const Reduced angle = reduce(x);
  const real square = angle.x * angle.x;
  const real above = angle.x * tan_reduced_numerator(square);
  const real below = tan_reduced_denominator(square);
  real2 ratio = (real2)(pick(is_odd(angle), -below, above), pick(is_odd(angle), above, below));
  if (is_huge(x)) ratio = rare_sincos(x);
  return flip_sign(divide(ratio.x, ratio.y), as_word(x));
}

real builtin_sinpi(real x) {
  return flip_sign(without_negative_zero(sine_and_cosine(reduce_half_turns(x)).x), as_word(x));
}

real builtin_cospi(real x) {
  return without_negative_zero(sine_and_cosine(reduce_half_turns(x)).y);
}

real builtin_tanpi(real x) { return builtin_sinpi(x) / builtin_cospi(x); }
