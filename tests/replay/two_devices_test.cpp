// Replays on the chosen device, and on a CPU device beside it.

#include "support/two_devices.h"
#include "recording.h"

namespace trefoil::test {
namespace {

using TwoDevices = WithTwoDevices<RecordingTest>;

TEST_F(TwoDevices, EachReplayFetchesWhatTheOtherHasWritten) {
  const Owned kernel = build_kernel(append_digit);
  const Owned data = upload(Numbers{0});
  Owned beside = create(clCreateCommandQueue, context, other, 0U);
  std::vector<CommandBuffer> buffers;
  for (const cl_uint digit : {1, 2}) {
    set_arguments(kernel, data, digit);
    ASSERT_OK(record(buffers.emplace_back(begin()), kernel, 1));
    ASSERT_OK(finalize(buffers.back()));
    std::swap(queue, beside);
  }
  Owned<cl_event> last;
  for (int run = 0; run < 8; ++run) {
    const Owned before = std::exchange(last, Owned<cl_event>());
    ASSERT_OK(replay(buffers[run % 2], before, last.out()));
  }
  ASSERT_OK(clWaitForEvents(1, last.address()));
  EXPECT_EQ(download<cl_uint>(data), Numbers{12121212});
  EXPECT_EQ(replay_on(beside, buffers[0]), CL_INVALID_DEVICE);
}

}  // namespace
}  // namespace trefoil::test
