// Conversions and integer functions at the edges where hardware and Mesa's expansions differ.

#include "support/fixture.h"

namespace trefoil::test {
namespace {

struct Fact {
  const char* type;
  const char* operand;  // It reaches the kernel through memory, so that nothing is folded.
  const char* claim;    // About `x`.
};

class Edges : public DeviceTest {
 protected:
  void expect_all(const std::vector<Fact>& facts, const std::string& preamble = "",
                  const char* options = "") const {
    std::string source = preamble + "kernel void k(global int* holds, global long* memory) {\n";
    for (size_t i = 0; i < facts.size(); ++i) {
      const std::string type = facts[i].type;
      source += "{ volatile global " + type + "* p = (global " + type +
                "*)memory++; *p = " + facts[i].operand + "; const " + type +
                " x = *p; *holds++ = " + facts[i].claim + "; }\n";
    }
    const auto kernel = build_kernel(source + "}", options);
    const auto holds = make_buffer(facts.size() * sizeof(int));
    const auto memory = make_buffer(facts.size() * sizeof(cl_long));
    set_arguments(kernel, holds, memory);
    launch(kernel, {1});
    const std::vector<int> results = download<int>(holds);
    for (size_t i = 0; i < facts.size(); ++i) {
      EXPECT_EQ(results[i], 1) << facts[i].claim << " for x = " << facts[i].operand;
    }
  }
};

TEST_F(Edges, FloatsSaturate) {
  expect_all({
      {"float", "NAN", "convert_int_sat(x) == 0 && convert_uint_sat(x) == 0"},
      {"float", "NAN", "convert_char_sat(x) == 0 && convert_long_sat_rtp(x) == 0"},
      {"float", "0x1p31f", "convert_int_sat(x) == INT_MAX && convert_uint_sat(x) == 0x80000000"},
      {"float", "-INFINITY", "convert_int_sat(x) == INT_MIN && convert_ulong_sat(x) == 0"},
      {"float", "0x1p64f", "convert_ulong_sat(x) == ULONG_MAX && convert_short_sat(x) == SHRT_MAX"},
      {"float", "254.5f", "convert_uchar_sat_rte(x) == 254 && convert_uchar_sat_rtp(x) == 255"},
      {"float", "255.5f", "convert_uchar_sat_rte(x) == 255"},
      {"float", "-0.5f", "convert_uchar_sat_rtn(x) == 0 && convert_int_rtn(x) == -1"},
  });
}

TEST_F(Edges, IntegersSaturate) {
  expect_all({
      {"int", "-129", "convert_char_sat(x) == -128 && convert_ulong_sat(x) == 0"},
      {"uint", "UINT_MAX", "convert_int_sat(x) == INT_MAX && convert_long_sat(x) == UINT_MAX"},
      {"long", "LONG_MIN", "convert_int_sat(x) == INT_MIN && convert_ushort_sat(x) == 0"},
      {"long", "LONG_MAX", "mad_sat(x, 2L, -x) == LONG_MAX && mad_sat(x, -2L, x) == -LONG_MAX"},
      {"long", "LONG_MIN", "mad_sat(x, x, x) == LONG_MAX && mad_sat(x, 1L, -1L) == LONG_MIN"},
      {"uint", "0x10000", "mad_sat(x, x, 0u) == UINT_MAX && mad_sat(x, x - 1, x - 2) == -2u"},
      {"char", "-128", "mad_sat(x, (char)-1, (char)-2) == 126 && mad_sat(x, x, x) == 127"},
  });
}

TEST_F(Edges, NarrowingFollowsItsRoundingMode) {
  if (!supports("cl_khr_fp64")) GTEST_SKIP() << "the device has no double";
  constexpr cl_device_fp_config directed = CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF;
  EXPECT_EQ(device_info<cl_device_fp_config>(CL_DEVICE_DOUBLE_FP_CONFIG) & directed, directed);
  expect_all(
      {
          {"double", "1e300",
           "convert_float_rtz(x) == FLT_MAX && convert_float_rtp(-x) == -FLT_MAX"},
          {"double", "1 + 0x1p-40", "convert_float_rtp(x) > 1 && convert_float_rtn(-x) < -1"},
          {"int", "INT_MAX", "convert_float_rtz(x) == 0x1.fffffep30f"},
          // Through float this would be a tie, and go down.
          {"double", "1 + 0x1p-11 + 0x1p-40", "HALF_BITS(vstore_half) == 0x3c01"},
          {"double", "1e-300", "HALF_BITS(vstore_half_rtp) == 1"},
          {"float", "-1e9f", "HALF_BITS(vstore_half_rtz) == 0xfbff"},
          {"float", "-1e9f", "HALF_BITS(vstore_half_rtn) == 0xfc00"},
      },
      "#define HALF_BITS(store) (store(x, 0, (global half*)p), *(global ushort*)p)\n");
}

TEST_F(Edges, LargeDoublesRoundToWholeNumbers) {
  if (!supports("cl_khr_fp64")) GTEST_SKIP() << "the device has no double";
  expect_all({
      {"double", "0x1p40 + 0.75", "trunc(x) == 0x1p40 && floor(-x) == -0x1p40 - 1"},
      {"double", "0x1p40 + 0.75", "rint(x) == 0x1p40 + 1 && ceil(x) == 0x1p40 + 1"},
  });
}

TEST_F(Edges, HalfConverts) {
  if (!supports("cl_khr_fp16")) GTEST_SKIP() << "the device has no half";
  expect_all(
      {
          {"half", "INFINITY", "convert_int_sat(x) == INT_MAX && convert_long_sat(-x) == LONG_MIN"},
          {"int", "100000", "convert_half_rtz(x) == 65504 && isinf(convert_half_rtp(x))"},
          {"ushort", "2049", "convert_half_rtp(x) == 2050 && convert_half_rtn(x) == 2048"},
      },
      "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n");
}

// 63 * 65 is a tie between two halves, and as a float the sum would be that tie too.
TEST_F(Edges, AnFmaOfHalvesRoundsOnce) {
  if (!supports("cl_khr_fp16")) GTEST_SKIP() << "the device has no half";
  if (device_info<cl_device_type>(CL_DEVICE_TYPE) != CL_DEVICE_TYPE_CPU) GTEST_SKIP();
  expect_all(
      {
          {"half", "0x1p-14f", "fma(63.0h, 65.0h, -x) == 4094 && fma(63.0h, 65.0h, x) == 4096"},
          {"half", "0x1p-14f", "fma(-63.0h, 65.0h, x) == -4094 && fma(3.0h, 683.0h, x) == 2050"},
          {"half", "INFINITY", "fma(x, 2.0h, 1.0h) == INFINITY && isnan(fma(x, 2.0h, -x))"},
          {"half", "-0.0f", "as_ushort(fma(x, 1.0h, x)) == 0x8000"},
      },
      "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n");
}

TEST_F(Edges, ACpuKeepsDenormalsAndSaysSo) {
  if (device_info<cl_device_type>(CL_DEVICE_TYPE) != CL_DEVICE_TYPE_CPU) GTEST_SKIP();
  EXPECT_NE(device_info<cl_device_fp_config>(CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_DENORM, 0U);
  expect_all({{"float", "0x1p-100f", "as_int(x * 0x1p-49f) == 1"}});
}

TEST_F(Edges, QuickFormsReachTheEndsOfTheRange) {
  expect_all({
      {"float", "127.75f", "fabs(half_exp2(x) / 0x1.ae89fap127f - 1) < 1e-3f"},
      {"float", "-125.75f", "fabs(half_exp2(x) / 0x1.306fe0p-126f - 1) < 1e-3f"},
  });
  expect_all({{"float", "0x1p-136f", "log2(x) < -135.9f"}}, "", "-cl-unsafe-math-optimizations");
}

TEST_F(Edges, AComparisonThatSelectsIsNoMinimum) {
  expect_all({
      {"float", "-0.0f", "as_uint(x < 0.0f ? x : 0.0f) == 0"},
      {"float", "0.0f", "as_uint(x > -0.0f ? x : -0.0f) == 0x80000000"},
      {"uint", "0x7f800001", "(as_float(x) > 1.0f ? as_float(x) : 1.0f) == 1"},
  });
}

TEST_F(Edges, ExtremesPassOverASignallingNaN) {
  if (device_info<cl_device_type>(CL_DEVICE_TYPE) != CL_DEVICE_TYPE_CPU) GTEST_SKIP();
  expect_all({
      {"uint", "0x7f800001", "fmax(as_float(x), 2) == 2 && fmin(as_float(x), 2) == 2"},
      {"uint", "0x7f800001", "fmax(as_float(x), x & 3) == 1 && fmin(x & 3, as_float(x)) == 1"},
      {"ulong", "0x7ff0000000000001", "fmax(x & 3, as_double(x)) == 1"},
  });
}

TEST_F(Edges, WholePowersAreWhole) {
  expect_all({
      {"float", "10",
       "pow(x, x - 8) == 100 && pow(x, x - 5) == 100000 && pown(x - 7, (int)x) == 59049"},
      {"float", "8", "tgamma(x) == 5040 && cbrt(x * x * x) == x && log2(x) == 3 && exp2(x) == 256"},
  });
}

}  // namespace
}  // namespace trefoil::test
