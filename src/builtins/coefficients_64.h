// Written by fit_coefficients.py.
// clang-format off
#pragma once

// Each constant, and what rounding took from it.
#define PI (real2)(0x1.921fb54442d18p+1, 0x1.1a62633145c07p-53)
#define INVERSE_PI (real2)(0x1.45f306dc9c883p-2, -0x1.6b01ec5417056p-56)
#define LOG2_E (real2)(0x1.71547652b82fep+0, 0x1.777d0ffda0d24p-56)
#define LOG10_E (real2)(0x1.bcb7b1526e50ep-2, 0x1.95355baaafad3p-57)
#define LN_2 (real2)(0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56)
#define LOG10_2 (real2)(0x1.34413509f79ffp-2, -0x1.9dc1da994fd21p-59)

// The bits of 2 / pi, after a word for its integer part.
static constant word two_over_pi[] = {
    0x0000000000000000,
    0xa2f9836e4e441529,
    0xfc2757d1f534ddc0,
    0xdb6295993c439041,
    0xfe5163abdebbc561,
    0xb7246e3a424dd2e0,
    0x06492eea09d1921c,
    0xfe1deb1cb129a73e,
    0xe88235f52ebb4484,
    0xe99c7026b45f7e41,
    0x3991d639835339f4,
    0x9c845f8bbdf9283b,
    0x1ff897ffde05980f,
    0xef2f118b5a0a6d1f,
    0x6d367ecf27cb09b7,
    0x4f463f669e5fea2d,
    0x7527bac7ebe5f17b,
    0x3d0739f78a5292ea,
    0x6bfb5fb11f8d5d08,
    0x56033046fc7b6bab,
};

// x - n c, for an integer n. Short pieces of c have exact products without a real fma.
static real subtract_ln2(real x, real n) {
  real sum = x;
  sum = mad(n, -0x1.62e42fefa3p-1, sum);
  sum = mad(n, -0x1.3de6af278ece6p-42, sum);
  return sum;
}

static real subtract_log10_2(real x, real n) {
  real sum = x;
  sum = mad(n, -0x1.34413509f7p-2, sum);
  sum = mad(n, -0x1.3fde623e2566bp-43, sum);
  return sum;
}

static real subtract_half_pi_fused(real x, real n) {
  real sum = x;
  sum = mad(n, -0x1.921fb54442d18p+0, sum);
  sum = mad(n, -0x1.1a62633145c06p-54, sum);
  sum = mad(n, -0x1.c1cd129024e09p-107, sum);
  return sum;
}

static real subtract_half_pi_unfused(real x, real n) {
  real sum = x;
  sum = mad(n, -0x1.921fb54p+0, sum);
  sum = mad(n, -0x1.10b461p-30, sum);
  sum = mad(n, -0x1.a62633p-58, sum);
  sum = mad(n, -0x1.45c06e0e68948p-86, sum);
  return sum;
}

// exp(x), on [-0.3473, 0.3473].
// Relative error in the result: 0.0294 * 2^-53.
static real exp_reduced(real x) {
  real sum = 0x1.ae554a78a81dcp-26;
  sum = mad(sum, x, 0x1.28aee27326505p-22);
  sum = mad(sum, x, 0x1.71dea25425c4dp-19);
  sum = mad(sum, x, 0x1.a01998805c8b8p-16);
  sum = mad(sum, x, 0x1.a01a01629e1eep-13);
  sum = mad(sum, x, 0x1.6c16c184bb796p-10);
  sum = mad(sum, x, 0x1.111111111df6ep-7);
  sum = mad(sum, x, 0x1.55555555505e8p-5);
  sum = mad(sum, x, 0x1.555555555551dp-3);
  sum = mad(sum, x, 0x1.000000000000ap-1);
  sum = mad(sum, x, 0x1p+0);
  sum = mad(sum, x, 0x1p+0);
  return sum;
}

// exp2(x), on [-0.501, 0.501].
// Relative error in the result: 0.0328 * 2^-53.
static real exp2_reduced(real x) {
  real sum = 0x1.e8ef5ee6aa55dp-32;
  sum = mad(sum, x, 0x1.e613afb43b502p-28);
  sum = mad(sum, x, 0x1.b525849d1483bp-24);
  sum = mad(sum, x, 0x1.62bfcccef47e1p-20);
  sum = mad(sum, x, 0x1.ffcbfc3252ae7p-17);
  sum = mad(sum, x, 0x1.4309130c5977p-13);
  sum = mad(sum, x, 0x1.5d87fe78aa454p-10);
  sum = mad(sum, x, 0x1.3b2ab6fba10d7p-7);
  sum = mad(sum, x, 0x1.c6b08d704a0f2p-5);
  sum = mad(sum, x, 0x1.ebfbdff82c59cp-3);
  sum = mad(sum, x, 0x1.62e42fefa39efp-1);
  sum = mad(sum, x, 0x1p+0);
  return sum;
}

// exp10(x), on [-0.1508, 0.1508].
// Relative error in the result: 0.0337 * 2^-53.
static real exp10_reduced(real x) {
  real sum = 0x1.f980e0ac791ffp-13;
  sum = mad(sum, x, 0x1.2f6f52f1f6d4dp-10);
  sum = mad(sum, x, 0x1.4898de907162bp-8);
  sum = mad(sum, x, 0x1.4116636afbeep-6);
  sum = mad(sum, x, 0x1.16e4df437d416p-4);
  sum = mad(sum, x, 0x1.a7ed709e5a5bap-3);
  sum = mad(sum, x, 0x1.1429ffd206c66p-1);
  sum = mad(sum, x, 0x1.2bd7609fd5faep+0);
  sum = mad(sum, x, 0x1.0470591de2b94p+1);
  sum = mad(sum, x, 0x1.53524c73cea71p+1);
  sum = mad(sum, x, 0x1.26bb1bbb55516p+1);
  sum = mad(sum, x, 0x1p+0);
  return sum;
}

// (expm1(x) - x) / x^2, on [-0.3473, 0.3473].
// Relative error in the result: 0.165 * 2^-53.
static real expm1_tail(real x) {
  real sum = 0x1.af7a8a5c7ef3p-26;
  sum = mad(sum, x, 0x1.28a3373efb7d3p-22);
  sum = mad(sum, x, 0x1.71dde7a3fe04ap-19);
  sum = mad(sum, x, 0x1.a019a609ecab3p-16);
  sum = mad(sum, x, 0x1.a01a01b6e0463p-13);
  sum = mad(sum, x, 0x1.6c16c17f593d6p-10);
  sum = mad(sum, x, 0x1.111111110e3e7p-7);
  sum = mad(sum, x, 0x1.555555555209cp-5);
  sum = mad(sum, x, 0x1.555555555555dp-3);
  sum = mad(sum, x, 0x1.0000000000005p-1);
  return sum;
}

// (sinh(s) - s) / s^3, for x = s^2, on [0, 0.1206].
// Relative error in the result: 0.00243 * 2^-53.
static real sinh_tail(real x) {
  real sum = 0x1.af5fcd9b2d2c7p-26;
  sum = mad(sum, x, 0x1.71ddf7c221057p-19);
  sum = mad(sum, x, 0x1.a01a01b01ad2dp-13);
  sum = mad(sum, x, 0x1.111111110f632p-7);
  sum = mad(sum, x, 0x1.5555555555559p-3);
  return sum;
}

// (cosh(s) - 1) / s^2, for x = s^2, on [0, 0.1206].
// Relative error in the result: 0.0319 * 2^-53.
static real cosh_tail(real x) {
  real sum = 0x1.28b17364dd6b6p-22;
  sum = mad(sum, x, 0x1.a019954549c87p-16);
  sum = mad(sum, x, 0x1.6c16c18629c78p-10);
  sum = mad(sum, x, 0x1.555555554fda1p-5);
  sum = mad(sum, x, 0x1.000000000000cp-1);
  return sum;
}

// 2 (atanh(s) - s) / s^3, for x = s^2, on [0, 0.02944].
// Relative error in the result: 0.0111 * 2^-53.
static real atanh_tail(real x) {
  real sum = 0x1.2f0391126d67fp-3;
  sum = mad(sum, x, 0x1.39a1ed0e96735p-3);
  sum = mad(sum, x, 0x1.74663cc1c629ep-3);
  sum = mad(sum, x, 0x1.c71c521525685p-3);
  sum = mad(sum, x, 0x1.24924941e0622p-2);
  sum = mad(sum, x, 0x1.999999997ff26p-2);
  sum = mad(sum, x, 0x1.5555555555592p-1);
  return sum;
}

// 2 (atanh(s) - s) / (s^3 ln 2), for x = s^2, on [0, 0.02944].
// Relative error in the result: 8.97e-05 * 2^-53.
static real log2_tail(real x) {
  real sum = 0x1.86fd3d9f88123p-3;
  sum = mad(sum, x, 0x1.878f28578dbf4p-3);
  sum = mad(sum, x, 0x1.c6a13745a37a5p-3);
  sum = mad(sum, x, 0x1.0c9a5e491262cp-2);
  sum = mad(sum, x, 0x1.484b143631c02p-2);
  sum = mad(sum, x, 0x1.a61762a72fd7p-2);
  sum = mad(sum, x, 0x1.2776c50ef9e6ep-1);
  sum = mad(sum, x, 0x1.ec709dc3a03fdp-1);
  return sum;
}

// cbrt(x), on [0.7071, 1.414].
// Relative error in the result: 8.3e+10 * 2^-53.
static real cbrt_estimate(real x) {
  real sum = -0x1.358b1cc278ec5p-5;
  sum = mad(sum, x, 0x1.bc452a2a374ecp-3);
  sum = mad(sum, x, -0x1.123c6fdbbc18ap-1);
  sum = mad(sum, x, 0x1.cf433c3e35256p-1);
  sum = mad(sum, x, 0x1.ce8252fc2d327p-2);
  return sum;
}

// (sin(s) - s) / s^3, for x = s^2, on [0, 0.6418].
// Relative error in the result: 0.0413 * 2^-53.
static real sin_tail(real x) {
  real sum = 0x1.5d6fea92ba1e3p-33;
  sum = mad(sum, x, -0x1.ae5defca385cfp-26);
  sum = mad(sum, x, 0x1.71de34e4a57dcp-19);
  sum = mad(sum, x, -0x1.a01a019b6e50ap-13);
  sum = mad(sum, x, 0x1.111111110f3a5p-7);
  sum = mad(sum, x, -0x1.5555555555546p-3);
  return sum;
}

// cos(s), for x = s^2, on [0, 0.6418].
// Relative error in the result: 0.733 * 2^-53.
static real cos_reduced(real x) {
  real sum = 0x1.1b6826bd377c2p-29;
  sum = mad(sum, x, -0x1.27decb7a869fbp-22);
  sum = mad(sum, x, 0x1.a019f6e2f8bf1p-16);
  sum = mad(sum, x, -0x1.6c16c162a016ap-10);
  sum = mad(sum, x, 0x1.555555554d9f2p-5);
  sum = mad(sum, x, -0x1.fffffffffff79p-2);
  sum = mad(sum, x, 0x1p+0);
  return sum;
}

// tan(s) / s, for x = s^2, on [0, 0.6418].
// Relative error in the result: 0.251 * 2^-53.
static real tan_reduced_numerator(real x) {
  real sum = -0x1.f660092b2226p-18;
  sum = mad(sum, x, 0x1.6fcf1df37c7e6p-9);
  sum = mad(sum, x, -0x1.06ba9fbe3865bp-3);
  sum = mad(sum, x, 0x1p+0);
  return sum;
}
static real tan_reduced_denominator(real x) {
  real sum = -0x1.b53856671eda7p-13;
  sum = mad(sum, x, 0x1.7e7f76f83f6fcp-6);
  sum = mad(sum, x, -0x1.d8b2a53471856p-2);
  sum = mad(sum, x, 0x1p+0);
  return sum;
}

// (atan(s) - s) / s^3, for x = s^2, on [0, 1].
// Relative error in the result: 0.255 * 2^-53.
static real atan_tail(real x) {
  real sum = -0x1.53d3f0a9f0f9ep-16;
  sum = mad(sum, x, 0x1.d3a5917b3394bp-13);
  sum = mad(sum, x, -0x1.311e4c2ef6bccp-10);
  sum = mad(sum, x, 0x1.f95c86a77a1fp-9);
  sum = mad(sum, x, -0x1.2cefdc2d408a9p-7);
  sum = mad(sum, x, 0x1.162724287fb0ap-6);
  sum = mad(sum, x, -0x1.a721826dc3b53p-6);
  sum = mad(sum, x, 0x1.1713dea0f6fa5p-5);
  sum = mad(sum, x, -0x1.4f43f3a103fd2p-5);
  sum = mad(sum, x, 0x1.7ee36b525e83ap-5);
  sum = mad(sum, x, -0x1.ad32891d264afp-5);
  sum = mad(sum, x, 0x1.e17809e4b4a48p-5);
  sum = mad(sum, x, -0x1.11089ba7a0637p-4);
  sum = mad(sum, x, 0x1.3b12b2b4e36cbp-4);
  sum = mad(sum, x, -0x1.745d022b7e394p-4);
  sum = mad(sum, x, 0x1.c71c709db4a3bp-4);
  sum = mad(sum, x, -0x1.2492491f9fd38p-3);
  sum = mad(sum, x, 0x1.9999999984035p-3);
  sum = mad(sum, x, -0x1.555555555544bp-2);
  return sum;
}

// (asin(s) - s) / s^3, for x = s^2, on [0, 0.25].
// Relative error in the result: 0.137 * 2^-53.
static real asin_tail(real x) {
  real sum = 0x1.05ce302cae031p-5;
  sum = mad(sum, x, -0x1.0af4486751b0cp-6);
  sum = mad(sum, x, 0x1.40b17ba9eba7ap-6);
  sum = mad(sum, x, 0x1.aab4523612d08p-8);
  sum = mad(sum, x, 0x1.8ee4916eec1bdp-7);
  sum = mad(sum, x, 0x1.c6f8813ac1fffp-7);
  sum = mad(sum, x, 0x1.1c6c278dca5bfp-6);
  sum = mad(sum, x, 0x1.6e89ef7d46283p-6);
  sum = mad(sum, x, 0x1.f1c72c6d2860ap-6);
  sum = mad(sum, x, 0x1.6db6db41d456ap-5);
  sum = mad(sum, x, 0x1.333333336f87cp-4);
  sum = mad(sum, x, 0x1.5555555555387p-3);
  return sum;
}

// erf(s) / s, for x = s^2, on [0, 36].
// Relative error in the result: 0.406 * 2^-53.
static real erf_reduced_numerator(real x) {
  real sum = 0x1.164b65a4f3496p-56;
  sum = mad(sum, x, 0x1.875053570bf5ep-46);
  sum = mad(sum, x, 0x1.d3e767d40a3e4p-39);
  sum = mad(sum, x, 0x1.7f3866a40102p-33);
  sum = mad(sum, x, 0x1.d59a9e260ef58p-28);
  sum = mad(sum, x, 0x1.7193603823034p-23);
  sum = mad(sum, x, 0x1.08739177e937ap-18);
  sum = mad(sum, x, 0x1.e3f9a62df4ba9p-15);
  sum = mad(sum, x, 0x1.c3c151121bdf3p-11);
  sum = mad(sum, x, 0x1.c7e1341e8f75dp-8);
  sum = mad(sum, x, 0x1.0fb7cb4ff0a1p-4);
  sum = mad(sum, x, 0x1.c56b7e18bce31p-3);
  sum = mad(sum, x, 0x1.20dd750429b6dp+0);
  return sum;
}
static real erf_reduced_denominator(real x) {
  real sum = 0x1.ed868048a2f27p-51;
  sum = mad(sum, x, 0x1.7027e0f40003bp-42);
  sum = mad(sum, x, 0x1.c3e24504b9deep-36);
  sum = mad(sum, x, 0x1.38e0673dcf341p-30);
  sum = mad(sum, x, 0x1.3203a2f770339p-25);
  sum = mad(sum, x, 0x1.c6131fc014dabp-21);
  sum = mad(sum, x, 0x1.070c7b0797f61p-16);
  sum = mad(sum, x, 0x1.dee326dda3babp-13);
  sum = mad(sum, x, 0x1.52e46b9341165p-9);
  sum = mad(sum, x, 0x1.6a6fcfc84540dp-6);
  sum = mad(sum, x, 0x1.151a0bb8ebb21p-3);
  sum = mad(sum, x, 0x1.0f1ff93022952p-1);
  sum = mad(sum, x, 0x1p+0);
  return sum;
}

// erfc(x) exp(x^2), on [0, 27.5].
// Relative error in the result: 0.557 * 2^-53.
static real erfc_scaled_numerator(real x) {
  real sum = 0x1.05d0dfc4e4fc2p-14;
  sum = mad(sum, x, 0x1.37585fe35c22dp-10);
  sum = mad(sum, x, 0x1.6a8318eb9643dp-7);
  sum = mad(sum, x, 0x1.0b548ef736505p-4);
  sum = mad(sum, x, 0x1.111fe725b9cc3p-2);
  sum = mad(sum, x, 0x1.8f8d60537fd26p-1);
  sum = mad(sum, x, 0x1.a28344b353c2cp+0);
  sum = mad(sum, x, 0x1.2fea0a76915cep+1);
  sum = mad(sum, x, 0x1.186b83e0014a8p+1);
  sum = mad(sum, x, 0x1p+0);
  return sum;
}
static real erfc_scaled_denominator(real x) {
  real sum = 0x1.d00e7f0718b81p-14;
  sum = mad(sum, x, 0x1.13ec29ae13664p-9);
  sum = mad(sum, x, 0x1.422ca1c80e8a3p-6);
  sum = mad(sum, x, 0x1.de2454dcc2569p-4);
  sum = mad(sum, x, 0x1.ee1571b60dfc6p-2);
  sum = mad(sum, x, 0x1.70a1b6ecffa45p+0);
  sum = mad(sum, x, 0x1.8fea9cf7cd812p+1);
  sum = mad(sum, x, 0x1.3610894deac49p+2);
  sum = mad(sum, x, 0x1.47a78b9fb6316p+2);
  sum = mad(sum, x, 0x1.a8da3e6216249p+1);
  sum = mad(sum, x, 0x1p+0);
  return sum;
}

// gamma(a) exp(a) / a^(a - 1/2), for x = 1 / a, on [0, 1].
// Relative error in the result: 2.25 * 2^-53.
static real stirling_factor_numerator(real x) {
  real sum = 0x1.7aa1cd9dc5073p-5;
  sum = mad(sum, x, 0x1.2a8c91e96fd0fp+0);
  sum = mad(sum, x, 0x1.f0cf1a0d8deaap+2);
  sum = mad(sum, x, 0x1.55d565a57a34p+4);
  sum = mad(sum, x, 0x1.e7d41399c129p+4);
  sum = mad(sum, x, 0x1.8af90f7e1aa54p+4);
  sum = mad(sum, x, 0x1.60d1d205101d1p+3);
  sum = mad(sum, x, 0x1.40d931ff62707p+1);
  return sum;
}
static real stirling_factor_denominator(real x) {
  real sum = 0x1.e3444e0aa026fp-9;
  sum = mad(sum, x, 0x1.0e133b267a182p-2);
  sum = mad(sum, x, 0x1.3a09c2926d6b7p+1);
  sum = mad(sum, x, 0x1.e38b576ee1775p+2);
  sum = mad(sum, x, 0x1.6b8b1c88177dbp+3);
  sum = mad(sum, x, 0x1.2f863a6e337d7p+3);
  sum = mad(sum, x, 0x1.142d0d7b13d93p+2);
  sum = mad(sum, x, 0x1p+0);
  return sum;
}

// lgamma(1 + x) / (x (x - 1)), on [0, 7].
// Relative error in the result: 2.15 * 2^-53.
static real lgamma_between_zeros_numerator(real x) {
  real sum = 0x1.0152ff094bbe5p-21;
  sum = mad(sum, x, 0x1.4fafed3e737afp-14);
  sum = mad(sum, x, 0x1.96e532d906a4cp-9);
  sum = mad(sum, x, 0x1.75aea65a7067dp-5);
  sum = mad(sum, x, 0x1.3d363ebfbf90cp-2);
  sum = mad(sum, x, 0x1.110c56843e70ap+0);
  sum = mad(sum, x, 0x1.e8ca27fd96b6ap+0);
  sum = mad(sum, x, 0x1.af6aec6cda566p+0);
  sum = mad(sum, x, 0x1.2788cfc6fb618p-1);
  return sum;
}
static real lgamma_between_zeros_denominator(real x) {
  real sum = 0x1.61d19fc15f6e8p-24;
  sum = mad(sum, x, 0x1.6cdb5ff94d45p-16);
  sum = mad(sum, x, 0x1.3aafa21942cf9p-10);
  sum = mad(sum, x, 0x1.9146d8977e57p-6);
  sum = mad(sum, x, 0x1.da4175c69cacbp-3);
  sum = mad(sum, x, 0x1.22add874a6cb4p+0);
  sum = mad(sum, x, 0x1.855085a444b0bp+1);
  sum = mad(sum, x, 0x1.1d699f2abb4e9p+2);
  sum = mad(sum, x, 0x1.ac17601963fa7p+1);
  sum = mad(sum, x, 0x1p+0);
  return sum;
}
