// Written by fit_coefficients.py.
// clang-format off
#pragma once

// Each constant, and what rounding took from it.
#define PI (real2)(0x1.921fb6p+1f, -0x1.777a5cp-24f)
#define INVERSE_PI (real2)(0x1.45f306p-2f, 0x1.b9391p-27f)
#define LOG2_E (real2)(0x1.715476p+0f, 0x1.4ae0cp-26f)
#define LOG10_E (real2)(0x1.bcb7b2p-2f, -0x1.5b235ep-27f)
#define LN_2 (real2)(0x1.62e43p-1f, -0x1.05c61p-29f)
#define LOG10_2 (real2)(0x1.344136p-2f, -0x1.ec10cp-27f)

// The bits of 2 / pi, after a word for its integer part.
static constant word two_over_pi[] = {
    0x00000000,
    0xa2f9836e,
    0x4e441529,
    0xfc2757d1,
    0xf534ddc0,
    0xdb629599,
    0x3c439041,
};

// x - n c, for an integer n. Short pieces of c have exact products without a real fma.
static real subtract_ln2(real x, real n) {
  real sum = x;
  sum = mad(n, -0x1.62e4p-1f, sum);
  sum = mad(n, -0x1.7f7d1cp-20f, sum);
  return sum;
}

static real subtract_log10_2(real x, real n) {
  real sum = x;
  sum = mad(n, -0x1.344p-2f, sum);
  sum = mad(n, -0x1.3509f6p-18f, sum);
  return sum;
}

static real subtract_half_pi_fused(real x, real n) {
  real sum = x;
  sum = mad(n, -0x1.921fb4p+0f, sum);
  sum = mad(n, -0x1.4442dp-24f, sum);
  sum = mad(n, -0x1.846988p-48f, sum);
  return sum;
}

static real subtract_half_pi_unfused(real x, real n) {
  real sum = x;
  sum = mad(n, -0x1.92p+0f, sum);
  sum = mad(n, -0x1.fb4p-12f, sum);
  sum = mad(n, -0x1.444p-24f, sum);
  sum = mad(n, -0x1.68c234p-39f, sum);
  return sum;
}

// exp(x), on [-0.3473, 0.3473].
// Relative error in the result: 1.31 * 2^-24.
static real exp_reduced(real x) {
  real sum = 0x1.10a96ap-7f;
  sum = mad(sum, x, 0x1.573fa2p-5f);
  sum = mad(sum, x, 0x1.555876p-3f);
  sum = mad(sum, x, 0x1.fffdb6p-2f);
  sum = mad(sum, x, 0x1.fffff8p-1f);
  sum = mad(sum, x, 0x1p+0f);
  return sum;
}

// exp2(x), on [-0.501, 0.501].
// Relative error in the result: 1.31 * 2^-24.
static real exp2_reduced(real x) {
  real sum = 0x1.5ce5b2p-10f;
  sum = mad(sum, x, 0x1.3cef1cp-7f);
  sum = mad(sum, x, 0x1.c6b50ap-5f);
  sum = mad(sum, x, 0x1.ebf9aep-3f);
  sum = mad(sum, x, 0x1.62e42ap-1f);
  sum = mad(sum, x, 0x1p+0f);
  return sum;
}

// exp10(x), on [-0.1508, 0.1508].
// Relative error in the result: 1.34 * 2^-24.
static real exp10_reduced(real x) {
  real sum = 0x1.13ed96p-1f;
  sum = mad(sum, x, 0x1.2d848ep+0f);
  sum = mad(sum, x, 0x1.047256p+1f);
  sum = mad(sum, x, 0x1.5350ccp+1f);
  sum = mad(sum, x, 0x1.26bb18p+1f);
  sum = mad(sum, x, 0x1p+0f);
  return sum;
}

// (expm1(x) - x) / x^2, on [-0.3473, 0.3473].
// Relative error in the result: 0.232 * 2^-24.
static real expm1_tail(real x) {
  real sum = 0x1.6d4feap-10f;
  sum = mad(sum, x, 0x1.122918p-7f);
  sum = mad(sum, x, 0x1.5554e6p-5f);
  sum = mad(sum, x, 0x1.5554aep-3f);
  sum = mad(sum, x, 0x1p-1f);
  return sum;
}

// (sinh(s) - s) / s^3, for x = s^2, on [0, 0.1206].
// Relative error in the result: 0.225 * 2^-24.
static real sinh_tail(real x) {
  real sum = 0x1.12291ap-7f;
  sum = mad(sum, x, 0x1.5554aep-3f);
  return sum;
}

// (cosh(s) - 1) / s^2, for x = s^2, on [0, 0.1206].
// Relative error in the result: 0.00178 * 2^-24.
static real cosh_tail(real x) {
  real sum = 0x1.6d53e6p-10f;
  sum = mad(sum, x, 0x1.5554e2p-5f);
  sum = mad(sum, x, 0x1p-1f);
  return sum;
}

// (log1p(x) - x) / x^2, on [-0.2929, 0.4142].
// Relative error in the result: 0.506 * 2^-24.
static real log1p_tail(real x) {
  real sum = 0x1.660f9ap-4f;
  sum = mad(sum, x, -0x1.25147p-3f);
  sum = mad(sum, x, 0x1.317e36p-3f);
  sum = mad(sum, x, -0x1.535a34p-3f);
  sum = mad(sum, x, 0x1.98d334p-3f);
  sum = mad(sum, x, -0x1.0004bp-2f);
  sum = mad(sum, x, 0x1.5556f2p-2f);
  sum = mad(sum, x, -0x1.fffffap-2f);
  return sum;
}

// 2 (atanh(s) - s) / (s^3 ln 2), for x = s^2, on [0, 0.02944].
// Relative error in the result: 0.0137 * 2^-24.
static real log2_tail(real x) {
  real sum = 0x1.b93ea6p-2f;
  sum = mad(sum, x, 0x1.274cap-1f);
  sum = mad(sum, x, 0x1.ec70d2p-1f);
  return sum;
}

// cbrt(x), on [0.7071, 1.414].
// Relative error in the result: 1.23e+03 * 2^-24.
static real cbrt_estimate(real x) {
  real sum = 0x1.dcec9ep-5f;
  sum = mad(sum, x, -0x1.29571cp-2f);
  sum = mad(sum, x, 0x1.7abb54p-1f);
  sum = mad(sum, x, 0x1.f85508p-2f);
  return sum;
}

// (sin(s) - s) / s^3, for x = s^2, on [0, 0.6418].
// Relative error in the result: 0.072 * 2^-24.
static real sin_tail(real x) {
  real sum = -0x1.99100ap-13f;
  sum = mad(sum, x, 0x1.1106bp-7f);
  sum = mad(sum, x, -0x1.555544p-3f);
  return sum;
}

// cos(s), for x = s^2, on [0, 0.6418].
// Relative error in the result: 0.768 * 2^-24.
static real cos_reduced(real x) {
  real sum = -0x1.63f924p-10f;
  sum = mad(sum, x, 0x1.553c7ep-5f);
  sum = mad(sum, x, -0x1.ffffa8p-2f);
  sum = mad(sum, x, 0x1p+0f);
  return sum;
}

// tan(s) / s, for x = s^2, on [0, 0.6418].
// Relative error in the result: 0.359 * 2^-24.
static real tan_reduced_numerator(real x) {
  real sum = -0x1.8867f8p-4f;
  sum = mad(sum, x, 0x1p+0f);
  return sum;
}
static real tan_reduced_denominator(real x) {
  real sum = 0x1.3e669ep-7f;
  sum = mad(sum, x, -0x1.b76f78p-2f);
  sum = mad(sum, x, 0x1p+0f);
  return sum;
}

// (atan(s) - s) / s^3, for x = s^2, on [0, 1].
// Relative error in the result: 0.281 * 2^-24.
static real atan_tail(real x) {
  real sum = 0x1.7ec254p-9f;
  sum = mad(sum, x, -0x1.0c2428p-6f);
  sum = mad(sum, x, 0x1.61f766p-5f);
  sum = mad(sum, x, -0x1.3553f6p-4f);
  sum = mad(sum, x, 0x1.b4dfdcp-4f);
  sum = mad(sum, x, -0x1.230abp-3f);
  sum = mad(sum, x, 0x1.9978eep-3f);
  sum = mad(sum, x, -0x1.5554dcp-2f);
  return sum;
}

// (asin(s) - s) / s^3, for x = s^2, on [0, 0.25].
// Relative error in the result: 0.0834 * 2^-24.
static real asin_tail(real x) {
  real sum = 0x1.59ccc8p-5f;
  sum = mad(sum, x, 0x1.8bb50cp-6f);
  sum = mad(sum, x, 0x1.748a2ep-5f);
  sum = mad(sum, x, 0x1.33016ap-4f);
  sum = mad(sum, x, 0x1.5555cap-3f);
  return sum;
}

// erf(s) / s, for x = s^2, on [0, 15.02].
// Relative error in the result: 0.934 * 2^-24.
static real erf_reduced_numerator(real x) {
  real sum = 0x1.d43012p-20f;
  sum = mad(sum, x, 0x1.2b14ap-12f);
  sum = mad(sum, x, 0x1.1ff93ap-8f);
  sum = mad(sum, x, 0x1.bfb978p-5f);
  sum = mad(sum, x, 0x1.a7c0c8p-3f);
  sum = mad(sum, x, 0x1.20dd74p+0f);
  return sum;
}
static real erf_reduced_denominator(real x) {
  real sum = 0x1.2510c8p-15f;
  sum = mad(sum, x, 0x1.51e522p-10f);
  sum = mad(sum, x, 0x1.0a2184p-6f);
  sum = mad(sum, x, 0x1.ee4bcap-4f);
  sum = mad(sum, x, 0x1.088d1ap-1f);
  sum = mad(sum, x, 0x1p+0f);
  return sum;
}

// erfc(x) exp(x^2), on [0, 10.25].
// Relative error in the result: 0.162 * 2^-24.
static real erfc_scaled_numerator(real x) {
  real sum = 0x1.0b71dp-5f;
  sum = mad(sum, x, 0x1.d454dcp-3f);
  sum = mad(sum, x, 0x1.76180ap-1f);
  sum = mad(sum, x, 0x1.3cda6ap+0f);
  sum = mad(sum, x, 0x1p+0f);
  return sum;
}
static real erfc_scaled_denominator(real x) {
  real sum = 0x1.da0716p-5f;
  sum = mad(sum, x, 0x1.9f130ap-2f);
  sum = mad(sum, x, 0x1.52d46cp+0f);
  sum = mad(sum, x, 0x1.334338p+1f);
  sum = mad(sum, x, 0x1.2edbf2p+1f);
  sum = mad(sum, x, 0x1p+0f);
  return sum;
}

// gamma(a) exp(a) / a^(a - 1/2), for x = 1 / a, on [0, 1].
// Relative error in the result: 1.66 * 2^-24.
static real stirling_factor_numerator(real x) {
  real sum = 0x1.ba815p-3f;
  sum = mad(sum, x, 0x1.4947b6p-1f);
  sum = mad(sum, x, 0x1.40d934p+1f);
  return sum;
}
static real stirling_factor_denominator(real x) {
  real sum = -0x1.a78502p-9f;
  sum = mad(sum, x, 0x1.175d0ap-4f);
  sum = mad(sum, x, 0x1.62cd8ap-3f);
  sum = mad(sum, x, 0x1p+0f);
  return sum;
}

// lgamma(1 + x) / (x (x - 1)), on [0, 7].
// Relative error in the result: 0.558 * 2^-24.
static real lgamma_between_zeros_numerator(real x) {
  real sum = 0x1.d6aaep-15f;
  sum = mad(sum, x, 0x1.e689ap-7f);
  sum = mad(sum, x, 0x1.b3254p-3f);
  sum = mad(sum, x, 0x1.62b22ep-1f);
  sum = mad(sum, x, 0x1.2788dp-1f);
  return sum;
}
static real lgamma_between_zeros_denominator(real x) {
  real sum = 0x1.20dc06p-8f;
  sum = mad(sum, x, 0x1.f74b52p-4f);
  sum = mad(sum, x, 0x1.94202cp-1f);
  sum = mad(sum, x, 0x1.a004a4p+0f);
  sum = mad(sum, x, 0x1p+0f);
  return sum;
}
