// Division and the square root of doubles, which are right to the last bit on every device.

#include <bit>
#include <cmath>
#include <random>

#include "kernels/kernel_test.h"

namespace trefoil::test {
namespace {

using RoundedDoubles = KernelTest;

// Mantissas with long runs of ones and zeros give the results that lie closest to a tie.
double hard_number(std::mt19937_64& random) {
  const uint64_t ones = ~uint64_t{0} >> random() % 64;
  const uint64_t patterns[]{random(), ones, ~ones, ~(random() % 8), random() % 8, random() & ~ones};
  const uint64_t exponents[]{random() % 2048, 1020 + random() % 8, random() % 3,
                             2045 + random() % 3, 1023 + random() % 56};
  return std::bit_cast<double>((random() % 8 == 0 ? 1ULL << 63 : 0) |
                               exponents[random() % 5] << 52 |
                               (patterns[random() % 6] & ((1ULL << 52) - 1)));
}

TEST_F(RoundedDoubles, DivisionAndSquareRoot) {
  REQUIRE_FEATURE("cl_khr_fp64");
  if (on_lavapipe()) GTEST_SKIP() << "lavapipe flushes denormals";
  constexpr size_t count = 1 << 18;
  std::mt19937_64 random(1);
  const auto operands = generate<double>(2 * count, [&](int) { return hard_number(random); });
  const auto kernel = build_kernel(R"(
      kernel void k(global double2* out, global double2* in) {
        double2 pair = in[get_global_id(0)];
        out[get_global_id(0)] = (double2)(pair.x / pair.y, sqrt(pair.y));
      })");
  const auto results = run<double>(kernel, {2 * count, {count}}, upload(operands));
  for (size_t i = 0; i < 2 * count; ++i) {
    const double expected = i % 2 == 0 ? operands[i] / operands[i + 1] : std::sqrt(operands[i]);
    if (std::isnan(expected) && std::isnan(results[i])) continue;
    ASSERT_EQ(std::bit_cast<uint64_t>(results[i]), std::bit_cast<uint64_t>(expected))
        << std::hexfloat << (i % 2 == 0 ? "dividing " : "the second's root of ") << operands[i & ~1]
        << " and " << operands[i | 1];
  }
}

}  // namespace
}  // namespace trefoil::test
