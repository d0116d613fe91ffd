// `long long`, which has 128 bits in Clang's OpenCL C, against the host's own such type.

#include <bit>

#include "kernels/kernel_test.h"

namespace trefoil::test {
namespace {

__extension__ using Wide = unsigned __int128;
__extension__ using SignedWide = __int128;

class WideIntegers : public KernelTest {
 protected:
  static std::vector<Wide> samples() {
    const Wide top = Wide{1} << 127;
    const Wide mixed = Wide{0x0123456789abcdef} << 64 | 0xfedcba9876543210;
    // Just past halfway between two floats, by a bit in the lower half.
    const Wide past_tie = (Wide{0x1000001} << 70) + 1;
    return {1, 7, 64, 100, UINT64_MAX, Wide{1} << 64, past_tie, mixed, -mixed, top + 5, -Wide{3}};
  }

  // Of every two samples, as `x` and `y`, and signed as `a` and `b`.
  void expect(const std::string& expression, Wide (*reference)(Wide, Wide)) const {
    const std::vector<Wide> values = samples();
    const size_t count = values.size();
    const std::string source = R"(
        kernel void k(global unsigned long long* out, global const unsigned long long* in) {
          size_t i = get_global_id(0), j = get_global_id(1);
          unsigned long long x = in[i], y = in[j];
          long long a = x, b = y;
          out[j * get_global_size(0) + i] = )" +
                               expression + "; }";
    EXPECT_EQ(
        run<Wide>(build_kernel(source), {count * count, {count, count}}, upload(values)),
        generate<Wide>(count * count,
                       [&](int at) { return reference(values[at % count], values[at / count]); }))
        << expression;
  }
};

TEST_F(WideIntegers, LiteralsMixWithNarrowerNumbers) {
  const auto kernel = build_kernel(R"(
      constant long long table[] = {-2, 1LL << 70};
      typedef struct { char tag; unsigned long long value; } Tagged;
      unsigned long long doubled(Tagged tagged) { return tagged.value * 2; }
      kernel void k(global ulong* out, int one) {
        out[0] = 1ULL << (39 + one);
        out[1] = one * 0x9E3779B97F4A7C15ULL * 3;
        out[2] = table[one - 1] + (table[one] >> 66);
        out[3] = doubled((Tagged){1, one + 20ULL});
        for (long long i = 0; i < 3 * one; ++i) out[4 + i] = i;
        out[7] = *(global ulong*)((unsigned long long)out + 8 * 3);
      })");
  EXPECT_THAT(run<cl_ulong>(kernel, {8}, 1),
              ElementsAre(1UL << 40, 0x9E3779B97F4A7C15UL * 3, 14, 42, 0, 1, 2, 42));
}

TEST_F(WideIntegers, AddMultiplyAndShift) {
  expect("(x + y) ^ (x - y) * y", [](Wide x, Wide y) { return (x + y) ^ (x - y) * y; });
  expect("x << y", [](Wide x, Wide y) { return x << y % 128; });
  expect("x >> y", [](Wide x, Wide y) { return x >> y % 128; });
  expect("a >> y", [](Wide x, Wide y) -> Wide { return SignedWide(x) >> y % 128; });
}

TEST_F(WideIntegers, Compare) {
  expect("(x < y) | (a >= b) * 2 | (x == y) * 4 | (x != y ? 8LL : 16LL)",
         [](Wide x, Wide y) -> Wide {
           return (x < y) | (SignedWide(x) >= SignedWide(y)) * 2 | (x == y ? 4 | 16 : 8);
         });
}

TEST_F(WideIntegers, Divide) {
  expect("x / y", [](Wide x, Wide y) { return x / y; });
  expect("x % y", [](Wide x, Wide y) { return x % y; });
  expect("a / b", [](Wide x, Wide y) -> Wide { return SignedWide(x) / SignedWide(y); });
  expect("a % b", [](Wide x, Wide y) -> Wide { return SignedWide(x) % SignedWide(y); });
}

TEST_F(WideIntegers, ConvertToAndFromFloat) {
  expect("(float)(x >> 1)", [](Wide x, Wide) { return Wide(float(x >> 1)); });
  expect("(long long)((float)a / 2)",
         [](Wide x, Wide) -> Wide { return SignedWide(float(SignedWide(x)) / 2); });
}

TEST_F(WideIntegers, CountBits) {
  expect("__builtin_popcountll(x) | __builtin_clzll(x) << 8 | __builtin_ctzll(x) << 16",
         [](Wide x, Wide) -> Wide {
           const auto low = uint64_t(x);
           const auto high = uint64_t(x >> 64);
           return (std::popcount(low) + std::popcount(high)) |
                  (std::countl_zero(high) + (high ? 0 : std::countl_zero(low))) << 8 |
                  (std::countr_zero(low) + (low ? 0 : std::countr_zero(high))) << 16;
         });
}

TEST_F(WideIntegers, Switch) {
  expect(
      "0; switch (x) { case 7: case (unsigned __int128)1 << 64: out[j * get_global_size(0) + i] = "
      "1; }",
      [](Wide x, Wide) -> Wide { return x == 7 || x == Wide{1} << 64; });
}

}  // namespace
}  // namespace trefoil::test
