#include <algorithm>

#include "kernels/kernel_test.h"

namespace trefoil::test {
namespace {

class Printf : public KernelTest {
 protected:
  // The body sees `int i`, which is the work-item's id, and `global int* out`.
  std::string output_of(const std::string& body, size_t items = 1) {
    const auto kernel = build_kernel(
        "kernel void k(global int* out) { int i = get_global_id(0); " + body + "}", "-w");
    testing::internal::CaptureStdout();
    results = run<int>(kernel, {2, {items}});
    return testing::internal::GetCapturedStdout();
  }

  std::vector<int> results;
};

TEST_F(Printf, Scalars) {
  EXPECT_EQ(output_of(R"(printf("%d|%5u|%-4x|%+ld|%hhd|%c|%%|%.2f|%e|%s|%.2s\n", i - 3, 7u, 255,
                                1L << 40, 200, 'a' + i, 1.005f + i, -0.5f, "text", "cut");)"),
            "-3|    7|ff  |+1099511627776|-56|a|%|1.00|-5.000000e-01|text|cu\n");
}

TEST_F(Printf, LongLongAsItsLowerHalf) {
  EXPECT_EQ(output_of(R"(printf("%llu %lld %d", 1ULL << (40 + i), i - 2LL, 3);)"),
            "1099511627776 -2 3");
}

TEST_F(Printf, Vectors) {
  EXPECT_EQ(output_of(R"(printf("%v3hhd %#v2hx %.1v2hlf %v2lu %d", (char3)(-1, 2, i),
                                (ushort2)(65535, 1), (float2)(1.5f, -2), (ulong2)(1, ~0UL), 4);)"),
            "-1,2,0 0xffff,0x1 1.5,-2.0 1,18446744073709551615 4");
}

TEST_F(Printf, StringsChosenAtRunTime) {
  EXPECT_EQ(output_of(R"(constant char* constant names[] = {"zero", "one"};
                         printf("%s %s", names[i + 1], out[0] ? "set" : "clear");)"),
            "one clear");
}

TEST_F(Printf, MalformedConversionsArePrintedAsTheyStand) {
  EXPECT_EQ(output_of(R"(printf("%n %d %d %", 1);)"), "%n 1 %d %");
}

TEST_F(Printf, WhatDoesNotFitIsDroppedWholeAndReported) {
  const size_t calls = device_info<size_t>(CL_DEVICE_PRINTF_BUFFER_SIZE) / 128;
  const std::string output =
      output_of(R"(atomic_inc(&out[-printf("%v16ld\n", (long16)(0))]);)", calls);
  EXPECT_GT(results[1], 0);
  EXPECT_EQ(std::ranges::count(output, '\n'), results[0]);
  EXPECT_EQ(output.size(), results[0] * size_t{32});
}

}  // namespace
}  // namespace trefoil::test
