// Replays on the chosen device, and on a CPU device beside it.

#include <array>

#include "recording.h"

namespace trefoil::test {
namespace {

class TwoDevices : public RecordingTest {
 protected:
  static void SetUpTestSuite() {
    const char* chosen = std::getenv("TREFOIL_DEVICES");
    setenv("TREFOIL_DEVICES", (std::string(chosen ? chosen : "") + ",lanepipe,llvmpipe").c_str(),
           1);
  }

  void SetUp() override {
    std::array<cl_device_id, 2> both{};
    cl_uint count = 0;
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 2, both.data(), &count));
    if (count < 2) GTEST_SKIP() << "there is only one device";
    context = create(clCreateContext, nullptr, 2U, both.data(), nullptr, nullptr);
    queue = make_queue();
    other = create(clCreateCommandQueue, context, both[1], 0U);
  }

  Owned<cl_command_queue> other;
};

TEST_F(TwoDevices, EachReplayFetchesWhatTheOtherHasWritten) {
  const Owned kernel = build_kernel(append_digit);
  const Owned data = upload(Numbers{0});
  std::vector<CommandBuffer> buffers;
  for (const cl_uint digit : {1, 2}) {
    set_arguments(kernel, data, digit);
    ASSERT_OK(record(buffers.emplace_back(begin()), kernel, 1));
    ASSERT_OK(finalize(buffers.back()));
    std::swap(queue, other);
  }
  Owned<cl_event> last;
  for (int run = 0; run < 8; ++run) {
    const Owned before = std::move(last);
    ASSERT_OK(replay(buffers[run % 2], before, last.out()));
  }
  ASSERT_OK(clWaitForEvents(1, last.address()));
  EXPECT_EQ(download<cl_uint>(data), Numbers{12121212});
  EXPECT_EQ(replay_on(other, buffers[0]), CL_INVALID_DEVICE);
}

}  // namespace
}  // namespace trefoil::test
