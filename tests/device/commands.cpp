// What the scheduler offers beyond the API: actions that run many times, and failures
// that show only at a fence.

#include "api/guard.h"
#include "device/recording_gpu.h"
#include "runtime/launch/kernel_launch.h"
#include "runtime/schedule/command.h"

namespace trefoil::test {
namespace {

class Commands : public RecordingTest {
 protected:
  void use_cpu() {
    device = cpu;
    context = create(clCreateContext, nullptr, 1, &device, nullptr, nullptr);
    queue = make_queue();
  }

  static Ref<Command> enqueue(cl_command_queue on, ActionPointer action) {
    return Command::enqueue(from_handle<Queue>(on), CL_COMMAND_NDRANGE_KERNEL, {},
                            std::move(action), false);
  }
};

TEST_F(Commands, OneLaunchRunsManyTimesAndOnSeveralQueuesAtOnce) {
  use_cpu();
  const auto kernel = build_kernel(
      "kernel void k(global int* sum, int step) { atomic_add(sum, step + get_global_id(0)); }");
  const auto sum = upload(std::vector{0});
  set_arguments(kernel, sum, 3);
  // With an offset, each run has to write into the argument block.
  const Range range{.offset = {10, 0, 0}, .global = {4, 1, 1}, .local = {2, 1, 1}};
  const auto launch = std::make_shared<const KernelLaunch>(from_handle<Kernel>(kernel),
                                                           from_handle<Device>(device), range);
  set_arguments(kernel, sum, 1000);
  const auto other = make_queue();
  for (int round = 0; round < 100; ++round) {
    enqueue(queue, launch);
    enqueue(other, launch);
  }
  ASSERT_OK(clFinish(other));
  EXPECT_EQ(download<int>(sum).at(0), 200 * (4 * 3 + 10 + 11 + 12 + 13));
}

TEST_F(Commands, AFailureAtTheFenceReachesWhatFollowedIntoTheStream) {
  const auto kernel = build_kernel("kernel void k() {}");
  const auto gate = create(clCreateUserEvent, context);
  const size_t one = 1;
  // More than one batch holds.
  std::vector<Owned<cl_event>> chain(100);
  for (size_t index = 0; index < chain.size(); ++index) {
    ASSERT_OK(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &one, nullptr, 1,
                                     (index ? chain[index - 1] : gate).address(),
                                     chain[index].out()));
  }
  record.fail_one_fence = true;
  ASSERT_OK(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT_EQ(clFinish(queue), CL_OUT_OF_RESOURCES);
  for (const auto& event : chain) {
    ASSERT_LT(info<cl_int>(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS), 0);
  }
}

}  // namespace
}  // namespace trefoil::test
