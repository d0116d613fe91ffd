// The quick form of bin/fuzz: the same parsers, on a fixed series of damaged samples.

#include <gtest/gtest.h>

#include <random>

#include "parsers.h"

namespace trefoil::test {
namespace {

std::string mutated(std::string bytes, std::mt19937& random) {
  for (unsigned count = 1 + random() % 3; count != 0; --count) {
    bytes[random() % bytes.size()] = static_cast<char>(random() >> (24 + random() % 8));
  }
  if (random() % 16 == 0) bytes.resize(random() % bytes.size());
  return bytes;
}

using Fuzz = testing::TestWithParam<Parser>;
INSTANTIATE_TEST_SUITE_P(, Fuzz, testing::ValuesIn(parsers()),
                         [](const auto& row) { return std::string(row.param.name); });

TEST_P(Fuzz, DamagedSamplesAreTakenOrRefused) {
  constexpr int rounds = 1000;
  std::mt19937 random(1);
  for (const std::string& sample : GetParam().samples()) {
    EXPECT_TRUE(GetParam().parse(sample));
    int taken = 0;
    for (int round = 0; round < rounds; ++round) taken += GetParam().parse(mutated(sample, random));
    EXPECT_LT(taken, rounds);
  }
}

}  // namespace
}  // namespace trefoil::test
