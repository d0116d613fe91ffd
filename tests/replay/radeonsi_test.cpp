// Replays that meet the failures which the AMD simulator injects.

#include <cstdlib>

#include "recording.h"

namespace trefoil::test {
namespace {

class RadeonsiReplays : public RecordingTest {
 protected:
  void SetUp() override {
    if (!std::getenv("TREFOIL_SIMULATOR") || !std::getenv("AMDGPU_GPU_ID")) {
      GTEST_SKIP() << "this needs bin/run --simulate radeonsi:GPU";
    }
  }

  void TearDown() override {
    unsetenv("TREFOIL_SIMULATOR_WATCHDOG");
    unsetenv("TREFOIL_SIMULATOR_MEMORY");
  }
};

// The short kernel must not make the long one look short.
TEST_F(RadeonsiReplays, LongKernelsDoNotShareAWatchdogPeriod) {
  const Owned program = build(R"(
      kernel void brief(global uint* p) { p[0] += 1; }
      kernel void slow(global volatile uint* p) { for (int i = 0; i < 50000; ++i) p[1] += 1; })");
  const Owned data = upload(Numbers(2));
  const CommandBuffer buffer = begin();
  for (const auto& [name, count] : {std::pair{"brief", 4000}, {"slow", 40}}) {
    const Owned kernel = create(clCreateKernel, program, name);
    set_arguments(kernel, data);
    for (int step = 0; step < count; ++step) ASSERT_OK(record(buffer, kernel, 1));
  }
  ASSERT_OK(finalize(buffer));
  setenv("TREFOIL_SIMULATOR_WATCHDOG", "10000000", 1);
  for (int run = 0; run < 2; ++run) {
    EXPECT_OK(replay(buffer));
    EXPECT_OK(clFinish(queue));
  }
  EXPECT_EQ(download<cl_uint>(data), (Numbers{2 * 4000, 2 * 40 * 50'000}));
}

TEST_F(RadeonsiReplays, AStepThatFailsEndsThatReplayAlone) {
  const Owned greedy = build_kernel(R"(
      kernel void k(global uint* p) {
        uint mine[28 << 10];
        mine[p[1]] = 5;
        p[0] = p[0] * 10 + mine[p[2]];
      })");
  const Owned kernel = build_kernel(append_digit);
  const Owned data = upload(Numbers(3));
  set_arguments(greedy, data);
  set_arguments(kernel, data, 1);
  const CommandBuffer buffer = begin();
  for (cl_kernel each : {kernel.get(), greedy.get(), kernel.get()})
    ASSERT_OK(record(buffer, each, 1));
  ASSERT_OK(finalize(buffer));

  setenv("TREFOIL_SIMULATOR_MEMORY", "200000000", 1);
  Owned<cl_event> event;
  ASSERT_OK(replay(buffer, nullptr, event.out()));
  EXPECT_EQ(clWaitForEvents(1, event.address()), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  EXPECT_EQ(download<cl_uint>(data)[0], 1U);
  unsetenv("TREFOIL_SIMULATOR_MEMORY");
  ASSERT_OK(replay(buffer));
  EXPECT_EQ(download<cl_uint>(data)[0], 1151U);
}

}  // namespace
}  // namespace trefoil::test
