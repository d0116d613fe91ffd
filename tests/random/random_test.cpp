// Random kernels give on the device what they give on the host.

#include <gtest/gtest.h>

#include "random/checker.h"

namespace trefoil::random {
namespace {

class RandomKernel : public testing::TestWithParam<int> {};

TEST_P(RandomKernel, AgreesWithTheHost) {
  static Checker checker(std::chrono::seconds(120));
  const uint64_t seed = GetParam();
  Recipe recipe{seed, topics_of(seed) & checker.device_topics()};
  const Verdict verdict = checker.check(recipe);
  ASSERT_EQ(verdict.kind, Verdict::right) << verdict.describe() << "\nTo see it made small: "
                                          << "random-kernels --shrink " << seed;
}

INSTANTIATE_TEST_SUITE_P(Seed, RandomKernel, testing::Range(1, 49),
                         testing::PrintToStringParamName());
// With AVX-512, LLVM 15 took a load that repeats 32 bytes for one that repeats 16.
INSTANTIATE_TEST_SUITE_P(Broadcast, RandomKernel, testing::Values(3011762),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace trefoil::random
