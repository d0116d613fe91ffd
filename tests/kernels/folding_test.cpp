// An operation on constants must give what it gives at run time.

#include <string>

#include "kernels/kernel_test.h"

namespace trefoil::test {
namespace {

class Folding : public KernelTest, public testing::WithParamInterface<const char*> {};

TEST_P(Folding, AgreesWithRunningAtTheEndsOfTheRange) {
  const std::vector<std::string> operations{
      "add_sat(x, y)", "sub_sat(x, y)", "mad_sat(x, y, x)", "hadd(x, y)", "rhadd(x, y)",
      "mul_hi(x, y)", "abs_diff(x, y)", "abs(x)", "rotate(x, y)", "clz(x)", "x >> y", "x % y",
      // The least number over minus one has no right answer, but must not end the process.
      "x / y * (V)2"};
  std::string source = "#define T " + std::string(GetParam()) + "\n#define V " + GetParam() + R"(16
      #define TOP ((T)(1UL << (8 * sizeof(T) - 1)))
      #define ENDS (T)1, (T)-1, TOP, (T)~TOP
      #define BOTH(n, operation) { \
          V x = known, y = x.s048c159d26ae37bf; \
          long16 folded = convert_long16(operation); \
          x ^= (V)zero; \
          y ^= (V)zero; \
          out[n] = any(folded != convert_long16(operation)); \
        }
      kernel void k(global int* out, long number) {
        T zero = number;
        V known = (V)(ENDS, ENDS, ENDS, ENDS);
      )";
  for (size_t index = 0; index < operations.size(); ++index) {
    source += "BOTH(" + std::to_string(index) + ", " + operations[index] + ")\n";
  }
  const auto differs = run<int>(build_kernel(source + "}"), {operations.size()}, cl_long{0});
  for (size_t index = 0; index < operations.size(); ++index) {
    EXPECT_FALSE(differs[index]) << operations[index];
  }
}

INSTANTIATE_TEST_SUITE_P(Types, Folding,
                         testing::Values("char", "uchar", "short", "ushort", "int", "uint", "long",
                                         "ulong"));

TEST_F(Folding, AChoiceOfANegativeZeroKeepsItsSign) {
  const auto kernel = build_kernel(R"(
      kernel void k(global float* out, int row) {
        float kept[8];
        for (int j = 0; j < 8; ++j) kept[j] = out[j];
        kept[row] = get_global_id(0) >= 7 ? -1.0f : -0.0f;
        out[8 + get_global_id(0)] = kept[2];
      })");
  const auto bits = run<cl_uint>(kernel, {16, {8}}, 2);
  EXPECT_EQ(bits.at(8), 0x80000000U);
  EXPECT_EQ(bits.at(15), 0xbf800000U);
}

// Through a double, each of these would first become a tie.
TEST_F(Folding, LongsAreRoundedToFloatsOnce) {
  const auto kernel = build_kernel(R"(
    kernel void k(global float2* out, global const long* in) {
      long x = in[get_global_id(0)];
      out[get_global_id(0)] = (float2)(x, (ulong)x);
    })");
  const auto in = generate<cl_long>(64, [](int i) {
    const uint64_t near_tie = (uint64_t(0x1000001 + (i & 2)) << (29 + i / 6)) + (i & 2 ? -1 : 1);
    return i & 1 ? -near_tie : near_tie;
  });
  EXPECT_EQ(run<float>(kernel, {128, {64}}, upload(in)), generate<float>(128, [&](int i) {
              return i % 2 ? float(cl_ulong(in[i / 2])) : float(in[i / 2]);
            }));
}

TEST_F(Folding, AnIntTimesTwoToThe31IsPositive) {
  const auto kernel = build_kernel(
      "kernel void k(global long* out, int n) { long wide = n * 8; *out = wide ^ wide << 31; }");
  EXPECT_THAT(run<cl_long>(kernel, {1}, 2), ElementsAre(0x800000010));
}

TEST_F(Folding, TheLeastCharIsItsOwnNegative) {
  const auto kernel = build_kernel(
      "kernel void k(global long* out) { int x = get_global_id(0); out[x] = (char)(x * -2 + x); }");
  EXPECT_EQ(run<cl_long>(kernel, {192, {192}}).at(128), -128);
}

TEST_F(Folding, TheLeastCharIsItsOwnNegativeAsAnIndex) {
  const auto kernel = build_kernel(R"(
      kernel void k(global int* out, global const int* in) {
        int x = get_global_id(0);
        out[x] = in[128 + (long)(char)(x * -2 + x)];
      })");
  const auto in = upload(generate<int>(257, [](int i) { return i; }));
  EXPECT_EQ(run<int>(kernel, {192, {192}}, in).at(128), 0);
}

TEST_F(Folding, ADivisionThatIsNotChosenMayHaveNoDivisor) {
  const auto kernel = build_kernel(R"(
      kernel void k(global uchar* out, int n) {
        const uchar divisor = get_global_id(0), number = n - 32;
        out[divisor] = 1 | (divisor > 0 ? number % divisor : number);
      })");
  EXPECT_THAT(run<cl_uchar>(kernel, {4, {4}}, 0), ElementsAre(225, 1, 1, 3));
}

TEST_F(Folding, ASaturatedSumKeepsItsUpperHalf) {
  const auto kernel = build_kernel(R"(
      kernel void k(global ulong* out, int small) {
        const ulong wide = small * 3;
        *out = wide ^ add_sat(wide, wide > 0 ? 7 % wide : 7);
      })");
  EXPECT_THAT(run<cl_ulong>(kernel, {1}, 5), ElementsAre(15 ^ 22));
}

}  // namespace
}  // namespace trefoil::test
