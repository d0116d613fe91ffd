// Runs with TREFOIL_DEBUG=perf.

#include <unistd.h>

#include <thread>

#include "kernels/kernel_test.h"

namespace trefoil::test {
namespace {

class Report : public KernelTest {
 protected:
  std::string report_on(const std::string& statement) {
    const auto kernel = build_kernel(
        "kernel void k(global int* out, global int* in, int n) { int i = get_global_id(0);" +
            statement + "}",
        version_3);
    testing::internal::CaptureStderr();
    run<int>(kernel, {4096, {256}, {256}}, upload(std::vector<int>(4096)), 16);
    return testing::internal::GetCapturedStderr();
  }
};

TEST_F(Report, ADenseKernelHasOnlyItsWidth) {
  EXPECT_THAT(report_on("if (i < n) out[i] = in[i] + in[n];"),
              testing::MatchesRegex(
                  "[-.a-z0-9]+:1: remark: kernel 'k' runs 1 x . vectors of [0-9]+ lanes\n"));
}

// With this topic nothing comes from the disk cache, so a variant that was dropped reports again.
TEST_F(Report, TheVariantThatWasUsedLongestAgoIsDropped) {
  const auto kernel =
      build_kernel("kernel void k(global int* out) { out[get_local_id(0)] = get_group_id(0); }");
  const auto out = make_buffer(4096);
  set_arguments(kernel, out);
  const auto compiles = [&](size_t group) {
    testing::internal::CaptureStderr();
    launch(kernel, {group}, {group});
    clFinish(queue);
    return !testing::internal::GetCapturedStderr().empty();
  };
  for (size_t group = 1; group <= 64; ++group) ASSERT_TRUE(compiles(group));
  EXPECT_FALSE(compiles(1));
  EXPECT_TRUE(compiles(65));
  EXPECT_FALSE(compiles(1));
  EXPECT_TRUE(compiles(2));
}

TEST_F(Report, CodeIsMadeWhileALaunchStillWaits) {
  const auto kernel = build_kernel("kernel void k(global int* out) { out[get_global_id(0)] = 3; }");
  const auto out = upload(std::vector<int>(64));
  set_arguments(kernel, out);
  const auto gate = create(clCreateUserEvent, context);
  ASSERT_OK(clEnqueueBarrierWithWaitList(queue, 1, gate.address(), nullptr));
  testing::internal::CaptureStderr();
  launch(kernel, {64});
  while (lseek(STDERR_FILENO, 0, SEEK_CUR) == 0) std::this_thread::yield();
  EXPECT_THAT(testing::internal::GetCapturedStderr(), HasSubstr("kernel 'k' runs"));
  testing::internal::CaptureStderr();
  ASSERT_OK(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT_THAT(download<int>(out), testing::Each(3));
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
}

TEST_F(Report, GenericPointersFromMemoryAndChosenObjectsNeedNoScatter) {
  EXPECT_THAT(report_on("int* global* table = (int* global*)in; if (n < 0) table[0][i] = 1;"
                        "int a = in[i], b = n; int* less = a < b ? &a : &b; out[i] = *less;"),
              testing::MatchesRegex(
                  "[-.a-z0-9]+:1: remark: kernel 'k' runs 1 x . vectors of [0-9]+ lanes\n"));
}

TEST_F(Report, AnIndexFromMemoryIsNamed) {
  EXPECT_THAT(report_on("out[i] = in[in[i]];"),
              testing::ContainsRegex("'in' is read .*because its index comes from memory"));
}

TEST_F(Report, AnUnknownStrideIsNamed) {
  EXPECT_THAT(report_on("out[i * n] = i;"),
              testing::ContainsRegex("'out' is written .*because its index is multiplied"));
}

TEST_F(Report, AWideStrideIsGiven) {
  EXPECT_THAT(report_on("out[i] = in[i * 16];"), HasSubstr("are 64 bytes apart"));
}

TEST_F(Report, AWaitIsNamed) {
  EXPECT_THAT(report_on("while (atomic_or(in, 0)) {}"), HasSubstr("may wait"));
}

TEST_F(Report, LoopsThatEndUnaidedAreNoWaits) {
  for (const char* loop :
       {R"(int old; do old = *out; while (atomic_cmpxchg(out, old, old * 3 + i) != old);)",
        R"(for (int node = i; node; node = in[node]) {
                int seen = out[node];
                while (!atomic_compare_exchange_weak((global atomic_int*)out + node, &seen, seen * 3));
              })",
        R"(for (int seen = *out, old; i > (old = seen);) {
                if ((seen = atomic_cmpxchg(out, old, i)) == old) break;
              })",
        R"(for (int slot = i;; slot = (slot + 1) % 4096) {
                const int found = atomic_cmpxchg(out + slot, 0, n + i);
                if (found == 0 || found == n + i) break;
              })",
        R"(for (int job; (job = atomic_inc(in)) < n;) out[job] = i;)",
        R"(for (int j = i; j < 4096 && !*(volatile global int*)out; j += n) if (in[j]) *out = 1;)",
        R"(local int t[257]; t[i % 256] = t[256] = in[i]; barrier(CLK_LOCAL_MEM_FENCE);
              for (int j = 0; j < t[256]; ++j) t[j] += 1;
              int low = 0, high = n;
              while (low < high) {
                const int middle = (low + high) / 2;
                if (t[middle] < i) low = middle + 1; else high = middle;
              }
              while (t[low]) low = t[low];
              out[i] = low;)",
        R"(local int more;
              do {
                barrier(CLK_LOCAL_MEM_FENCE); more = 0; barrier(CLK_LOCAL_MEM_FENCE);
                if (in[i]-- > 0) more = 1;
                barrier(CLK_LOCAL_MEM_FENCE);
              } while (more);)"}) {
    EXPECT_THAT(report_on(loop), testing::Not(HasSubstr("may wait"))) << loop;
  }
}

}  // namespace
}  // namespace trefoil::test
