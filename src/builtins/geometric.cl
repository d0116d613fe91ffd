// Lengths and directions, and the common functions.

// Whether a sum of squares neither overflowed nor lost bits to underflow.
static bool is_safe(real sum) {
  const word lowest = as_word(BY_WIDTH(0x1p-100, 0x1p-900));
  return as_word(sum) - lowest < as_word(INFINITE) - lowest;
}

// A power of two that makes an unsafe sum's terms safe, and its inverse.
static real2 rescue(real sum) {
  const real down = BY_WIDTH(0x1p-66, 0x1p-514), up = BY_WIDTH(0x1p100, 0x1p700);
  return (real2)(pick(sum > 1, down, up), pick(sum > 1, 1 / down, 1 / up));
}

static real squares2(real2 v) { return mad(v.x, v.x, v.y * v.y); }
static real squares3(real3 v) { return mad(v.z, v.z, squares2(v.xy)); }
static real squares4(real4 v) { return mad(v.w, v.w, squares3(v.xyz)); }

#define GEOMETRIC_FUNCTIONS(n)                                                                 \
  real builtin_length##n(real##n v) {                                                          \
    const real sum = squares##n(v);                                                            \
    real length = sqrt(sum);                                                                   \
    if (!is_safe(sum)) length = sqrt(squares##n(v * rescue(sum).x)) * rescue(sum).y;           \
    return length;                                                                             \
  }                                                                                            \
  real##n builtin_normalize##n(real##n v) {                                                    \
    real sum = squares##n(v);                                                                  \
    if (!is_safe(sum)) {                                                                       \
      const real##n infinite_parts = copysign(isinf(v) ? (real##n)1 : v * 0, v);               \
      v = any(isinf(v)) ? infinite_parts : v * rescue(sum).x;                                  \
      sum = at_least(squares##n(v), SMALLEST_NORMAL);                                          \
    }                                                                                          \
    return v * builtin_rsqrt(sum);                                                             \
  }                                                                                            \
  real builtin_distance##n(real##n a, real##n b) { return builtin_length##n(a - b); }          \
  real builtin_fast_length##n(real##n v) { return sqrt(squares##n(v)); }                       \
  real builtin_fast_distance##n(real##n a, real##n b) { return sqrt(squares##n(a - b)); }      \
  real##n builtin_fast_normalize##n(real##n v) {                                               \
    return v * builtin_rsqrt(at_least(squares##n(v), SMALLEST_NORMAL));                        \
  }

GEOMETRIC_FUNCTIONS(2)
GEOMETRIC_FUNCTIONS(3)
GEOMETRIC_FUNCTIONS(4)

real builtin_length1(real x) { return fabs(x); }
real builtin_distance1(real a, real b) { return fabs(a - b); }
real builtin_normalize1(real x) { return pick(fabs(x) > 0, copysign(1, x), x); }
real builtin_fast_length1(real x) { return builtin_length1(x); }
real builtin_fast_distance1(real a, real b) { return builtin_distance1(a, b); }
real builtin_fast_normalize1(real x) { return builtin_normalize1(x); }

real builtin_hypot(real x, real y) {
  const bool infinite = (fabs(x) == INFINITE) | (fabs(y) == INFINITE);  // Even beside a NaN.
  return pick(infinite, INFINITE, builtin_length2((real2)(x, y)));
}

real builtin_degrees(real x) { return x * BY_WIDTH(57.295779513082321, 57.295779513082321); }
real builtin_radians(real x) { return x * BY_WIDTH(0.017453292519943296, 0.017453292519943296); }
real builtin_sign(real x) { return pick(is_nan(x), 0, builtin_normalize1(x)); }
real builtin_step(real edge, real x) { return pick(x < edge, 0, 1); }

real builtin_smoothstep(real low, real high, real x) {
  const real t = at_most(at_least((x - low) / (high - low), 0), 1);
  return t * t * mad(t, -2, 3);
}
