// Forms for float that -cl-fast-relaxed-math and the half_ functions allow. Most rest on the
// driver's native operations, whose bounds on a GPU are the relaxed ones of OpenCL.

real builtin_quick_exp(real x) { return native_exp2(x * LOG2_E.x); }
real builtin_quick_exp2(real x) { return native_exp2(x); }
real builtin_quick_exp10(real x) { return native_exp2(x * (1 / LOG10_2.x)); }
real builtin_quick_log(real x) { return native_log2(x) * LN_2.x; }
real builtin_quick_log2(real x) { return native_log2(x); }
real builtin_quick_log10(real x) { return native_log2(x) * LOG10_2.x; }
real builtin_quick_sin(real x) { return native_sin(x); }
real builtin_quick_cos(real x) { return native_cos(x); }
real builtin_quick_rsqrt(real x) { return native_rsqrt(x); }
real builtin_half_sqrt(real x) { return native_sqrt(x); }

real builtin_quick_sincos(real x, real* cosine) {
  *cosine = native_cos(x);
  return native_sin(x);
}

// native_log2 may have a large relative error near 1, which a large `y` would bring out.
real builtin_quick_powr(real x, real y) { return native_exp2(y * builtin_log2(x)); }

real builtin_quick_pow(real x, real y) {
  real result = pick(y == 0, 1, builtin_quick_powr(fabs(x), y));
  if (is_negative(x)) result = with_sign_of_power(result, x, y);
  return result;
}

real builtin_quick_literal_pow(real x, real y) {
  return is_small_power(y) ? small_power(x, y) : builtin_quick_pow(x, y);
}
