// What programs written for other drivers use beyond OpenCL C, since those are built on Clang too.

#include "kernels/kernel_test.h"

namespace trefoil::test {
namespace {

using ClangExtensions = KernelTest;

TEST_F(ClangExtensions, OverflowIsChecked) {
  const auto kernel = build_kernel(R"(
      kernel void k(global long* out, int two) {
        uint u; int i; long l; ulong m;
        out[0] = __builtin_mul_overflow((uint)two, 0x7fffffffu, &u); out[1] = u;
        out[2] = __builtin_add_overflow((uint)two, 0xffffffffu, &u); out[3] = u;
        out[4] = __builtin_sub_overflow(-two, 0x7fffffff, &i); out[5] = i;
        out[6] = __builtin_mul_overflow((long)-two, 1L << 62, &l); out[7] = l;
        out[8] = __builtin_mul_overflow((ulong)two, 1UL << 63, &m); out[9] = m;
      })");
  EXPECT_THAT(run<cl_long>(kernel, {10}, 2),
              ElementsAre(0, 0xfffffffe, 1, 1, 1, INT32_MAX, 0, INT64_MIN, 1, 0));
}

TEST_F(ClangExtensions, BitsAreReversedAndHintsIgnored) {
  const auto kernel = build_kernel(R"(
      kernel void k(global uint* out, uint three) {
        __builtin_prefetch(&three);
        __asm__ volatile("" ::: "memory");
        __asm__("" : "+r"(three));
        out[0] = __builtin_bitreverse32(three);
        out[1] = __builtin_bitreverse8(three);
      })");
  EXPECT_THAT(run<cl_uint>(kernel, {2}, 3), ElementsAre(0xc0000000, 0xc0));
}

TEST_F(ClangExtensions, ATruthMayIndexAVector) {
  const auto kernel = build_kernel(R"(
      kernel void k(global uint* out, int one) {
        const bool second = one;
        uint4 four = (uint4)(1, 2, 3, 4);
        out[4] = four[second];
        four[second] = 9;
        vstore4(four, 0, out);
      })");
  EXPECT_THAT(run<cl_uint>(kernel, {5}, 1), ElementsAre(1, 9, 3, 4, 2));
}

TEST_F(ClangExtensions, AStructThatEndsInAnEmptyArrayKeepsItsAlignment) {
  const auto kernel = build_kernel(R"(
      struct Header { int count; int items[0]; };
      struct Tagged { char tag; struct Header header; };
      kernel void k(global struct Tagged* out, int one) { out[one].header.count = 5; })");
  EXPECT_THAT(run<int>(kernel, {4}, 1), ElementsAre(0, 0, 0, 5));
}

TEST_F(ClangExtensions, LongDoubleIsDouble) {
  REQUIRE_FEATURE("cl_khr_fp64");
  const auto kernel =
      build_kernel("kernel void k(global double* out, double x) { *out = x * 0.1L; }");
  EXPECT_THAT(run<double>(kernel, {1}, 3.0), ElementsAre(3.0 * 0.1));
}

TEST_F(ClangExtensions, AssemblyIsRefusedByItsFunctionsName) {
  EXPECT_THROW(build_kernel(R"(void wait(void) { __asm__("bar.sync 0;"); }
                               kernel void k(void) { wait(); })"),
               std::runtime_error);
  EXPECT_THAT(errors(), testing::Contains(HasSubstr("function 'wait' has inline assembly")));
}

}  // namespace
}  // namespace trefoil::test
