// Runs with TREFOIL_DEBUG=shapes. The analysis holds only for valid kernels, so one that breaks a
// rule makes it claim what is false.

#include "kernels/kernel_test.h"

namespace trefoil::test {
namespace {

class AuditDeathTest : public KernelTest {
 protected:
  AuditDeathTest() { GTEST_FLAG_SET(death_test_style, "threadsafe"); }
};

TEST_F(AuditDeathTest, ADataRaceMakesAValueDifferBetweenGangs) {
  const auto kernel = build_kernel(R"(
      kernel void k(global int* out, int distance) {
        const int first = out[0];
        out[get_global_id(0) + distance] = first + 1;
        barrier(CLK_GLOBAL_MEM_FENCE);
        out[get_global_id(0) + distance] += first;
      })");
  EXPECT_EQ(run<int>(kernel, {257, {256}, {256}}, 1).back(), 1);
  EXPECT_DEATH(run<int>(kernel, {257, {256}, {256}}, 0),
               "kernel 'k' has a false shape: .*the same in each gang, kept across a barrier\n"
               "  at .*load_global");
}

TEST_F(AuditDeathTest, AnIndexOutOfBoundsWrapsWithNoGuard) {
  const auto kernel = build_kernel(R"(
      kernel void k(global int* out, uint lead) { out[(uint)get_global_id(0) + lead] = 1; })");
  EXPECT_EQ(run<int>(kernel, {300, {256}}, 3U).at(258), 1);
  EXPECT_DEATH(run<int>(kernel, {300, {256}}, 0U - 3),
               "kernel 'k' has a false shape: addresses 4 bytes apart\n  at .*store_global");
}

}  // namespace
}  // namespace trefoil::test
