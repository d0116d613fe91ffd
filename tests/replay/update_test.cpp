// cl_khr_command_buffer_mutable_dispatch.

#include <thread>

#include "recording.h"

namespace trefoil::test {
namespace {

using khr::DispatchUpdate;

// A buffer with one launch, which appends a 1 to the first two of four numbers.
class Updates : public RecordingTest {
 protected:
  Updates() {
    set_arguments(kernel, data, 1);
    check(record(buffer, kernel, 2, 0, &command));
  }

  cl_int update(const std::vector<DispatchUpdate>& updates) const {
    const std::vector<cl_uint> types(updates.size(), DispatchUpdate::type);
    std::vector<const void*> pointers;
    pointers.reserve(updates.size());
    for (const DispatchUpdate& each : updates) pointers.push_back(&each);
    return KHR(clUpdateMutableCommandsKHR)(buffer.get(), updates.size(), types.data(),
                                           pointers.data());
  }
  template <typename T>
  cl_int set(cl_uint index, const T& value) const {
    const cl_mutable_dispatch_arg_khr argument{index, sizeof value, &value};
    return update({{.command = command, .argument_count = 1, .arguments = &argument}});
  }
  Numbers after_replay() const {
    check(replay(buffer));
    return download<cl_uint>(data);
  }
  std::vector<size_t> sizes(cl_uint name) const {
    return info_list<size_t>(KHR(clGetMutableCommandInfoKHR), command, name);
  }
  cl_uint state() const {
    return info<cl_uint>(KHR(clGetCommandBufferInfoKHR), buffer.get(), CL_COMMAND_BUFFER_STATE_KHR);
  }

  Owned<cl_kernel> kernel = build_kernel(append_digit);
  Owned<cl_mem> data = upload(Numbers(4));
  CommandBuffer buffer = begin(CL_COMMAND_BUFFER_MUTABLE_KHR);
  cl_mutable_command_khr command = nullptr;
};

TEST_F(Updates, OneReplacesWhatEarlierReplaysHavePlanned) {
  ASSERT_OK(finalize(buffer));
  for (unsigned run = 1; run < enough_runs; ++run) ASSERT_OK(replay(buffer));
  ASSERT_OK(set(1, 2));
  EXPECT_EQ(after_replay(), (Numbers{11112, 11112, 0, 0}));
  const Owned first = std::exchange(data, upload(Numbers(4)));
  ASSERT_OK(set(0, data));
  EXPECT_EQ(after_replay(), (Numbers{2, 2, 0, 0}));
  launch(kernel, {1});
  EXPECT_EQ(download<cl_uint>(first), (Numbers{111121, 11112, 0, 0}));
}

TEST_F(Updates, PendingReplaysKeepWhatTheyWereEnqueuedWith) {
  ASSERT_OK(finalize(buffer));
  const Owned gate = create(clCreateUserEvent, context);
  for (const cl_uint digit : {2, 3, 4}) {
    ASSERT_OK(replay(buffer, gate));
    ASSERT_OK(set(1, digit));
  }
  ASSERT_OK(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT_EQ(after_replay(), (Numbers{1234, 1234, 0, 0}));
}

TEST_F(Updates, TheRangeMovesEmptiesAndGrows) {
  ASSERT_OK(finalize(buffer));
  const size_t values[]{0, 1, 2, 3};
  ASSERT_OK(update({{.command = command, .offset = &values[1]}}));
  EXPECT_EQ(after_replay(), (Numbers{0, 1, 1, 0}));
  ASSERT_OK(update({{.command = command, .global = &values[0]}}));
  EXPECT_EQ(after_replay(), (Numbers{0, 1, 1, 0}));
  ASSERT_OK(update({{.command = command, .global = &values[3]}}));
  EXPECT_EQ(after_replay(), (Numbers{0, 11, 11, 1}));
  EXPECT_EQ(sizes(CL_MUTABLE_DISPATCH_GLOBAL_WORK_OFFSET_KHR), std::vector<size_t>{1});
  EXPECT_EQ(sizes(CL_MUTABLE_DISPATCH_GLOBAL_WORK_SIZE_KHR), std::vector<size_t>{3});
  EXPECT_EQ(sizes(CL_MUTABLE_DISPATCH_LOCAL_WORK_SIZE_KHR), std::vector<size_t>{0});
}

TEST_F(Updates, AnEmptyLaunchKeepsItsArguments) {
  ASSERT_OK(finalize(buffer));
  const cl_buffer_region all{0, 4 * sizeof(cl_uint)};
  ASSERT_OK(set(0, create(clCreateSubBuffer, data, 0U, CL_BUFFER_CREATE_TYPE_REGION, &all)));
  for (const size_t global : {0, 3}) ASSERT_OK(update({{.command = command, .global = &global}}));
  EXPECT_EQ(after_replay(), (Numbers{1, 1, 1, 0}));
}

TEST_F(Updates, TheProgramMayBeRebuiltAndTheLaunchKeepsItsCode) {
  auto* const program = info<cl_program>(clGetKernelInfo, kernel, CL_KERNEL_PROGRAM);
  kernel = Owned<cl_kernel>();
  ASSERT_OK(finalize(buffer));
  ASSERT_OK(clBuildProgram(program, 0, nullptr, "-Dk=renamed", nullptr, nullptr));
  ASSERT_OK(set(1, 2));
  EXPECT_EQ(after_replay(), (Numbers{2, 2, 0, 0}));
}

TEST_F(Updates, SeveralOfOneLaunchAreCheckedTogether) {
  ASSERT_OK(finalize(buffer));
  const size_t three = 3;
  EXPECT_EQ(update({{.command = command, .local = &three}}), CL_INVALID_WORK_GROUP_SIZE);
  ASSERT_OK(
      update({{.command = command, .local = &three}, {.command = command, .global = &three}}));
  EXPECT_EQ(after_replay(), (Numbers{1, 1, 1, 0}));
}

TEST_F(Updates, ACallThatFailsChangesNothing) {
  cl_mutable_command_khr second = nullptr;
  ASSERT_OK(record(buffer, kernel, 1, 0, &second));
  ASSERT_OK(finalize(buffer));
  const cl_uint digit = 5;
  const size_t four = 4;
  const cl_mutable_dispatch_arg_khr good{1, sizeof digit, &digit};
  const auto with = [&](const DispatchUpdate& bad) {
    return update(
        {{.command = command, .argument_count = 1, .arguments = &good, .global = &four}, bad});
  };
  const auto with_argument = [&](const cl_mutable_dispatch_arg_khr& bad) {
    return with({.command = second, .argument_count = 1, .arguments = &bad});
  };
  const cl_mutable_dispatch_exec_info_khr unknown{1, sizeof digit, &digit};
  EXPECT_EQ(with_argument({2, sizeof digit, &digit}), CL_INVALID_ARG_INDEX);
  EXPECT_EQ(with_argument({1, 1, &digit}), CL_INVALID_ARG_SIZE);
  EXPECT_EQ(with_argument({1, sizeof digit, nullptr}), CL_INVALID_ARG_VALUE);
  EXPECT_EQ(with_argument({0, sizeof(cl_mem), queue.address()}), CL_INVALID_MEM_OBJECT);
  EXPECT_EQ(with({.command = second, .argument_count = 1}), CL_INVALID_VALUE);
  EXPECT_EQ(with({.command = second, .pointers = &good}), CL_INVALID_VALUE);
  EXPECT_EQ(with({.command = second, .setting_count = 1, .settings = &unknown}), CL_INVALID_VALUE);
  EXPECT_EQ(with({.command = second, .dimensions = 2}), CL_INVALID_OPERATION);
  EXPECT_EQ(with({.command = second, .local = &four}), CL_INVALID_WORK_GROUP_SIZE);
  EXPECT_EQ(with({}), CL_INVALID_MUTABLE_COMMAND_KHR);
  EXPECT_EQ(after_replay(), (Numbers{11, 1, 0, 0}));
  ASSERT_OK(update({{.command = command}}));
  EXPECT_EQ(after_replay(), (Numbers{1111, 11, 0, 0}));
}

TEST_F(Updates, BadListsAreRefused) {
  ASSERT_OK(finalize(buffer));
  const auto call = KHR(clUpdateMutableCommandsKHR);
  const DispatchUpdate nothing{.command = command};
  const cl_uint types[]{DispatchUpdate::type, 99};
  const void* updates[]{&nothing, nullptr};
  EXPECT_OK(call(buffer.get(), 0, nullptr, nullptr));
  EXPECT_EQ(call(buffer.get(), 1, nullptr, updates), CL_INVALID_VALUE);
  EXPECT_EQ(call(buffer.get(), 1, types, nullptr), CL_INVALID_VALUE);
  EXPECT_EQ(call(buffer.get(), 0, types, updates), CL_INVALID_VALUE);
  EXPECT_EQ(call(buffer.get(), 1, types + 1, updates), CL_INVALID_VALUE);
  EXPECT_EQ(call(buffer.get(), 1, types, updates + 1), CL_INVALID_VALUE);
}

TEST_F(Updates, OnlyWhatWasRecordedAsMutableCanChange) {
  const cl_properties only_size[]{CL_MUTABLE_DISPATCH_UPDATABLE_FIELDS_KHR,
                                  CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR, 0};
  ASSERT_OK(record(buffer, kernel, 1, 0, &command, only_size));
  const size_t two = 2;
  EXPECT_EQ(update({{.command = command, .global = &two}}), CL_INVALID_OPERATION);
  ASSERT_OK(finalize(buffer));
  EXPECT_OK(update({{.command = command, .global = &two}}));
  EXPECT_EQ(update({{.command = command, .offset = &two}}), CL_INVALID_OPERATION);
  EXPECT_EQ(set(1, 2), CL_INVALID_OPERATION);
  EXPECT_THAT(errors().back(), testing::HasSubstr("CL_MUTABLE_DISPATCH_ARGUMENTS_KHR"));

  buffer = begin();
  ASSERT_OK(record(buffer, kernel, 1, 0, &command));
  ASSERT_OK(finalize(buffer));
  EXPECT_EQ(set(1, 2), CL_INVALID_OPERATION);
}

TEST_F(Updates, AHandleServesOnlyItsOwnBufferAndEndsWithIt) {
  CommandBuffer first = std::exchange(buffer, begin(CL_COMMAND_BUFFER_MUTABLE_KHR));
  ASSERT_OK(finalize(buffer));
  EXPECT_EQ(set(1, 2), CL_INVALID_MUTABLE_COMMAND_KHR);
  first.reset();
  EXPECT_EQ(
      KHR(clGetMutableCommandInfoKHR)(command, CL_MUTABLE_DISPATCH_KERNEL_KHR, 0, nullptr, nullptr),
      CL_INVALID_MUTABLE_COMMAND_KHR);
}

TEST_F(Updates, ArgumentsMayComeAfterTheRecording) {
  ASSERT_OK(record(buffer, build_kernel(append_digit), 3, 0, &command));
  ASSERT_OK(finalize(buffer));
  ASSERT_OK(set(0, data));
  EXPECT_EQ(state(), CL_COMMAND_BUFFER_STATE_FINALIZED_KHR);
  EXPECT_EQ(replay(buffer), CL_INVALID_OPERATION);
  EXPECT_THAT(errors().back(), testing::HasSubstr("argument 1 of kernel 'k' is not set"));
  ASSERT_OK(set(1, 7));
  EXPECT_EQ(state(), CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR);
  EXPECT_EQ(after_replay(), (Numbers{17, 17, 7, 0}));
}

TEST_F(Updates, AReplacedArgumentIsFreedAndItsCallbackMayUseTheBuffer) {
  ASSERT_OK(finalize(buffer));
  cl_uint seen = CL_COMMAND_BUFFER_STATE_RECORDING_KHR;
  std::function<void()> look = [&] { seen = state(); };
  const auto call = [](cl_mem, void* function) { (*static_cast<decltype(look)*>(function))(); };
  ASSERT_OK(clSetMemObjectDestructorCallback(data, call, &look));
  after_replay();
  data = upload(Numbers(4));
  EXPECT_EQ(seen, CL_COMMAND_BUFFER_STATE_RECORDING_KHR);
  ASSERT_OK(set(0, data));
  EXPECT_EQ(seen, CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR);
}

TEST_F(Updates, AReplaySeesAllOfAnotherThreadsUpdateOrNone) {
  kernel = build_kernel("kernel void k(global uint* p, uint n) { p[2] += n; }");
  set_arguments(kernel, data, 0);
  cl_mutable_command_khr subtracting = nullptr;
  ASSERT_OK(record(buffer, kernel, 1, 0, &command));
  ASSERT_OK(record(buffer, kernel, 1, 0, &subtracting));
  ASSERT_OK(finalize(buffer));
  const std::jthread updater([&](const std::stop_token& stop) {
    for (cl_uint n = 1; !stop.stop_requested(); ++n) {
      const cl_uint negated = -n;
      const cl_mutable_dispatch_arg_khr values[]{{1, 4, &n}, {1, 4, &negated}};
      EXPECT_OK(update({{.command = command, .argument_count = 1, .arguments = &values[0]},
                        {.command = subtracting, .argument_count = 1, .arguments = &values[1]}}));
      std::this_thread::yield();
    }
  });
  for (int run = 0; run < 100; ++run) ASSERT_EQ(after_replay()[2], 0U);
}

}  // namespace
}  // namespace trefoil::test
