// Runs with TREFOIL_DEBUG=perf.

#include "kernels/kernel_test.h"

namespace trefoil::test {
namespace {

class Report : public KernelTest {
 protected:
  std::string report_on(const std::string& statement) {
    const auto kernel = build_kernel(
        "kernel void k(global int* out, global int* in, int n) { int i = get_global_id(0);" +
        statement + "}");
    testing::internal::CaptureStderr();
    run<int>(kernel, {4096, {256}}, upload(std::vector<int>(4096)), 16);
    return testing::internal::GetCapturedStderr();
  }
};

TEST_F(Report, ADenseKernelHasOnlyItsWidth) {
  EXPECT_THAT(report_on("if (i < n) out[i] = in[i] + in[n];"),
              testing::MatchesRegex("trefoil: kernel 'k' runs 1 x . vectors of [0-9]+ lanes\n"));
}

TEST_F(Report, AnIndexFromMemoryIsNamed) {
  EXPECT_THAT(report_on("out[i] = in[in[i]];"),
              testing::ContainsRegex("gather: .*because its address comes from memory"));
}

TEST_F(Report, AnUnknownStrideIsNamed) {
  EXPECT_THAT(report_on("out[i * n] = i;"),
              testing::ContainsRegex("scatter: .*has no constant stride after .*imul"));
}

TEST_F(Report, AWideStrideIsGiven) {
  EXPECT_THAT(report_on("out[i] = in[i * 16];"), HasSubstr("are 64 bytes apart"));
}

}  // namespace
}  // namespace trefoil::test
