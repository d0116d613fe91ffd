// OpenCL C 1.2, where lowering could go wrong.

#include <cmath>
#include <limits>

#include "kernels/kernel_test.h"

namespace trefoil::test {
namespace {

using Language = KernelTest;

TEST_F(Language, LoopWithTwoEntries) {
  const auto kernel = build_kernel(R"(
      kernel void k(global int* out) {
        int i = get_global_id(0), left = i % 3 + 1, v = 0;
        if (i & 1) goto second;
      first:
        v += 100;
      second:
        v += 1;
        if (--left) goto first;
        out[i] = v;
      })");
  EXPECT_EQ(run<int>(kernel, {20, {20}}),
            generate<int>(20, [](int i) { return (i % 3 + 1) * 101 - i % 2 * 100; }));
}

TEST_F(Language, APointerKeepsItsPlaceAfterAnUnrolledLoop) {
  const auto kernel = build_kernel(R"(
      kernel void k(global int* out, int wanted) {
        if (wanted) for (int i = 1; i <= 3; ++i) *out++ = i;
        *out = 9;
      })");
  EXPECT_THAT(run<int>(kernel, {4}, 1), ElementsAre(1, 2, 3, 9));
}

TEST_F(Language, APointerMovesOnBetweenTwoExitsOfALoop) {
  const auto kernel = build_kernel(R"(
      kernel void k(global int* out, int most) {
        global int* p = out + 4 + 8 * get_global_id(0);
        for (int i = 0; i < 8; i++) p[i] = i != 2 + 2 * get_global_id(0);
        int steps = 0;
        for (;; steps++) {
          if (steps >= most) break;
          if (*++p == 0) break;
        }
        out[get_global_id(0)] = steps;
      })");
  auto out = run<int>(kernel, {36, {4}}, 6);
  out.resize(4);
  EXPECT_THAT(out, ElementsAre(1, 3, 5, 6));
}

TEST_F(Language, APointerIsUsedWhereItWouldBeNull) {
  const auto kernel = build_kernel(R"(
      kernel void k(global int* out, int i) {
        int own[2] = {1, 2};
        int* p = &own[i];
        if (p == 0) { *p = 5; out[1] = 1; }
        if (out + i == 0) { out[i] = 6; barrier(CLK_GLOBAL_MEM_FENCE); }
        *out = *p;
      })");
  EXPECT_THAT(run<int>(kernel, {2}, 1), ElementsAre(2, 0));
}

TEST_F(Language, APointerThatIsNeverUsedMayBeNullOrUnset) {
  const auto kernel = build_kernel(R"(
      kernel void k(global int* out, int zero) {
        global int* optional = 0;
        int* unset;
        *out = 7;
        if (optional) *out = *optional + vload4(1, optional).x + atomic_inc(optional);
        if (zero) *unset = 3;
      })");
  EXPECT_THAT(run<int>(kernel, {1}, 0), ElementsAre(7));
}

TEST_F(Language, ATruthMayBeDecremented) {
  const auto kernel = build_kernel(R"(
      kernel void k(global int* out, int one) {
        bool flag = one;
        out[0] = --flag;
        out[1] = --flag;
      })");
  EXPECT_THAT(run<int>(kernel, {2}, 1), ElementsAre(0, 1));
}

TEST_F(Language, AnInitialiserMayHoldAddressesAsIntegers) {
  const auto kernel = build_kernel(R"(
      constant int table[4] = {1, 2, 3, 4};
      kernel void k(global int* out, int one) {
        ulong addresses[2] = {(ulong)table, (ulong)&table[2]};
        *out = addresses[one] - addresses[0];
      })");
  EXPECT_THAT(run<int>(kernel, {1}, 1), ElementsAre(8));
}

TEST_F(Language, SumsThatAnOptimiserWouldWidenToOddSizes) {
  const auto kernel = build_kernel(R"(
      inline ulong triangle(ulong n) { ulong s = 0; for (ulong j = 0; j < n; j++) s += j; return s; }
      kernel void k(global ulong* out) {
        uint i = get_global_id(0);
        switch (i & 7) { case 1: out[i] = 5; break; default: out[i] = triangle(i); }
      })");
  EXPECT_EQ(run<cl_ulong>(kernel, {24, {24}}),
            generate<cl_ulong>(24, [](int i) { return i % 8 == 1 ? 5 : i * (i - 1) / 2; }));
}

TEST_F(Language, ConstantsReinterpretedAsVectors) {
  const auto kernel = build_kernel(R"(
      kernel void k(global int* out, int last) {
        *(global int2*)out = as_int2(0x700000005L);
        out[2] = as_uchar4(0x01020304u)[last];
        out[3] = (as_short2(1.0f) + (short2)(1)).y;
      })");
  EXPECT_THAT(run<int>(kernel, {4}, 3), ElementsAre(5, 7, 1, 0x3f81));
}

TEST_F(Language, CallTreeOfExponentialSize) {
  // A device without calls has to inline it all.
  const int depth = device_info<cl_device_type>(CL_DEVICE_TYPE) == CL_DEVICE_TYPE_CPU ? 16 : 6;
  std::string source = "uint f0(uint v) { return (v ^ v >> 3) * 5 + 1; }\n";
  for (int level = 1; level <= depth; ++level) {
    const std::string inner = "f" + std::to_string(level - 1);
    source += "uint f" + std::to_string(level) + "(uint v) { return ";
    source.append(inner).append("(").append(inner).append("(v)); }\n");
  }
  source += "kernel void k(global uint* out) { uint i = get_global_id(0); if (i != 2) out[i] = f" +
            std::to_string(depth) + "(i); }";
  EXPECT_EQ(run<cl_uint>(build_kernel(source), {4, {4}}), generate<cl_uint>(4, [&](cl_uint v) {
              if (v == 2) return 0U;
              for (int i = 0; i < 1 << depth; ++i) v = (v ^ v >> 3) * 5 + 1;
              return v;
            }));
}

TEST_F(Language, ABranchGuardsAnIndexIntoAnArgument) {
  const auto kernel = build_kernel(R"(
      typedef struct { int values[4]; } Table;
      kernel void k(global int* out, Table table) {
        uint i = get_global_id(0), far = i * 100000000 + 1;
        out[i] = far < 4 ? table.values[far] : -1;
      })");
  EXPECT_THAT(run<int>(kernel, {4, {4}}, cl_int4{{5, 6, 7, 8}}), ElementsAre(6, -1, -1, -1));
}

TEST_F(Language, AnArrayWhoseSizeWouldWrapRoundIsRefused) {
  const auto program = make_program(
      "kernel void k(global int* out) { int huge[(1 << 30) + 4]; huge[*out] = 1; *out = huge[9]; "
      "}");
  EXPECT_EQ(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr), CL_BUILD_PROGRAM_FAILURE);
  EXPECT_THAT(build_log(program), HasSubstr("variables take over"));
}

TEST_F(Language, NanIsAConstantExpression) {
  const auto kernel = build_kernel(R"(
      constant float table[] = {NAN, -NAN};
      kernel void k(global uint* out) { out[get_global_id(0)] = as_uint(table[get_global_id(0)]); })");
  EXPECT_THAT(run<cl_uint>(kernel, {2, {2}}), ElementsAre(0x7fffffffU, 0xffffffffU));
}

TEST_F(Language, AnInitialiserMixesConstantRowsWithVariables) {
  const auto kernel = build_kernel(R"(
      constant int table[] = {10, 20, 30};
      kernel void k(global int* out, int one) {
        int rows[2][5] = {{1, 2, 3, 4, 5}, {one}};
        struct { constant int* places[3]; int n; } mixed = {{table, table + 1, table + 2}, one};
        out[0] = rows[one - 1][4]; out[1] = rows[one][0]; out[2] = *mixed.places[mixed.n];
      })");
  EXPECT_THAT(run<int>(kernel, {3}, 1), ElementsAre(5, 1, 20));
}

TEST_F(Language, ConstantTablesMayHoldPointers) {
  const auto kernel = build_kernel(R"(
      constant short plain[] = {1, 2, 3};
      constant int low[] = {10, 20}, high[] = {30, 40};
      constant struct { char tag; constant int* row; } rows[] = {{1, high}, {2, low + 1}};
      kernel void k(global int* out) {
        int i = get_global_id(0);
        out[i] = plain[i + 1] * 100 + *rows[i].row + rows[i].tag;
      })");
  EXPECT_THAT(run<int>(kernel, {2, {2}}), ElementsAre(231, 322));
}

TEST_F(Language, ALiteralMayEqualTheIdOfAPointerInATable) {
  std::string cases;
  for (int value = 0; value < 100; ++value) cases += "case " + std::to_string(value) + ": ";
  const auto kernel = build_kernel(R"(
      constant int values[] = {1, 2, 3};
      constant int* constant places[] = {values + 1, values + 2};
      kernel void k(global int* out, int i) { switch (i) { )" +
                                   cases + "*out = *places[i]; } }");
  EXPECT_THAT(run<int>(kernel, {1}, 1), ElementsAre(3));
}

TEST_F(Language, AsynchronousCopiesWithStrides) {
  const auto kernel = build_kernel(R"(
      kernel void k(global int* out, global const int* in) {
        local int tile[7];
        event_t done = async_work_group_strided_copy(tile, in, 7, 2, 0);
        wait_group_events(1, &done);
        done = async_work_group_copy(out, tile, 7, 0);
        wait_group_events(1, &done);
      })");
  const auto in = upload(generate<int>(14, [](int i) { return i; }));
  EXPECT_THAT(run<int>(kernel, {7, {3}, {3}}, in), ElementsAre(0, 2, 4, 6, 8, 10, 12));
}

TEST_F(Language, IntegersConvertAlikeInAnyRoundingMode) {
  const auto kernel = build_kernel(R"(
      kernel void k(global int* out, int x) {
        out[0] = convert_char_sat_rte(x); out[1] = convert_char_rtz(x); out[2] = convert_char_sat(-x);
      })");
  EXPECT_THAT(run<int>(kernel, {3}, 300), ElementsAre(127, 44, -128));
}

TEST_F(Language, SomeItemsCopyASign) {
  if (on_lavapipe()) GTEST_SKIP() << "LLVM miscompiles this for AVX-512, which lavapipe uses";
  const auto kernel = build_kernel(R"(
      kernel void k(global float* out, global const float* in) {
        float a = in[get_global_id(0)], b = in[get_global_id(0) + 1];
        out[get_global_id(0)] = a > 5 ? copysign(a, b) : b;
      })");
  EXPECT_THAT(run<float>(kernel, {4, {4}}, upload<float>({7, -1, 9, 2, -3})),
              ElementsAre(-7, 9, 9, -3));
}

TEST_F(Language, SomeItemsReplaceAFieldOfBits) {
  if (on_lavapipe()) GTEST_SKIP() << "LLVM miscompiles this for AVX-512, which lavapipe uses";
  const auto kernel = build_kernel(R"(
      kernel void k(global uint* out, global const uint* in) {
        uint i = get_global_id(0), a = in[i], b = in[i + 1];
        if (a > b) a = (a & 0xff0) | (b & ~0xff0u);
        out[i] = a;
      })");
  const auto in = generate<cl_uint>(65, [](cl_uint i) { return i * 2654435761U; });
  EXPECT_EQ(run<cl_uint>(kernel, {64, {64}}, upload(in)), generate<cl_uint>(64, [&](int i) {
              return in[i] > in[i + 1] ? (in[i] & 0xff0) | (in[i + 1] & ~0xff0U) : in[i];
            }));
}

TEST_F(Language, ArithmeticKeepsInfinitiesAndSignedZeros) {
  const auto kernel = build_kernel(R"(
      kernel void k(global float* out, float infinite, float minus_zero, float big) {
        out[0] = infinite * 0.0f; out[1] = infinite - infinite;
        out[2] = minus_zero + 0.0f; out[3] = (big + 1.0f) - big;
      })");
  const auto out = run<float>(kernel, {4}, std::numeric_limits<float>::infinity(), -0.0F, 1e20F);
  // Debian 12's lavapipe folds a product with a constant zero.
  if (!on_lavapipe()) {
    EXPECT_TRUE(std::isnan(out[0]));
  }
  EXPECT_TRUE(std::isnan(out[1]));
  // llvmpipe, which lavapipe runs on too, drops the addition of a constant zero.
  if (device_info<std::string>(CL_DEVICE_NAME).find("llvmpipe") == std::string::npos) {
    EXPECT_FALSE(std::signbit(out[2]));
  }
  EXPECT_EQ(out[3], 0);
}

TEST_F(Language, LargeLibraryFunctionsOnVectors) {
  const auto kernel = build_kernel(R"(
      kernel void k(global float2* out, float2 x) {
        out[0] = pow(x, 2.5f); out[1] = sincos(x, &out[2]); out[3] = lgamma(x);
      })");
  EXPECT_THAT(run<float>(kernel, {8}, cl_float2{{3, 1e6}}),
              testing::Pointwise(testing::FloatEq(),
                                 {std::pow(3.0F, 2.5F), 1e15F, std::sin(3.0F), std::sin(1e6F),
                                  std::cos(3.0F), std::cos(1e6F), std::log(2.0F), 12815504.6F}));
}

TEST_F(Language, LargeLibraryFunctionsOnDoubles) {
  REQUIRE_FEATURE("cl_khr_fp64");
  const auto kernel = build_kernel(R"(
      kernel void k(global double* out, double x) { out[0] = exp(x); out[1] = sin(x); out[2] = log(x); })");
  EXPECT_THAT(
      run<double>(kernel, {3}, 2.5),
      testing::Pointwise(testing::DoubleEq(), {std::exp(2.5), std::sin(2.5), std::log(2.5)}));
}

TEST_F(Language, RelaxedMathIsStillClose) {
  const auto kernel =
      build_kernel("kernel void k(global float* out, float x) { *out = exp(x) * sin(x) / x; }",
                   "-cl-fast-relaxed-math");
  EXPECT_NEAR(run<float>(kernel, {1}, 1.5F)[0], std::exp(1.5) * std::sin(1.5) / 1.5, 1e-2);
}

}  // namespace
}  // namespace trefoil::test
