// Queues, events and their order.

#include <array>
#include <semaphore>

#include "programs.h"

namespace trefoil::test {
namespace {

cl_int status_of(cl_event event) {
  return info<cl_int>(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
}

class Events : public DeviceTest {
 protected:
  Owned<cl_event> write(cl_command_queue on, const int& value,
                        const std::vector<cl_event>& after = {}) const {
    Owned<cl_event> event;
    check(clEnqueueWriteBuffer(on, buffer, CL_FALSE, 0, sizeof(value), &value, after.size(),
                               after.data(), event.out()));
    return event;
  }
  static cl_int wait(const Owned<cl_event>& event) { return clWaitForEvents(1, event.address()); }
  void open_gate(cl_int status = CL_COMPLETE) const { check(clSetUserEventStatus(gate, status)); }

  static constexpr int one = 1;
  static constexpr int two = 2;
  const Owned<cl_mem> buffer = upload(std::vector{0});
  const Owned<cl_event> gate = create(clCreateUserEvent, context);
  const Owned<cl_command_queue> unordered = make_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
};

// The statuses that an event's callbacks were given.
class Heard {
 public:
  void listen(cl_event event, cl_int trigger) {
    const auto note = [](cl_event, cl_int status, void* data) {
      auto& self = *static_cast<Heard*>(data);
      const std::lock_guard lock(self.mutex);
      self.statuses_.push_back(status);
      self.changed_.notify_all();
    };
    check(clSetEventCallback(event, trigger, note, this));
  }
  std::vector<cl_int> wait(size_t count) {
    std::unique_lock lock(mutex);
    changed_.wait_for(lock, patience, [&] { return statuses_.size() >= count; });
    return statuses_;
  }

  std::mutex mutex;

 private:
  std::condition_variable changed_;
  std::vector<cl_int> statuses_;
};

TEST_F(Events, QueuePropertiesAreChecked) {
  const auto code = [&](const std::vector<cl_queue_properties>& list) {
    return creation_code(clCreateCommandQueueWithProperties, context, device, list.data());
  };
  EXPECT_OK(code({0}));
  EXPECT_EQ(code({0x4321, 1, 0}), CL_INVALID_VALUE);
  EXPECT_EQ(code({CL_QUEUE_PROPERTIES, 1 << 20, 0}), CL_INVALID_VALUE);
  EXPECT_EQ(code({CL_QUEUE_PROPERTIES, 0, CL_QUEUE_PROPERTIES, 0, 0}), CL_INVALID_VALUE);
  EXPECT_EQ(code({CL_QUEUE_SIZE, 64, 0}), CL_INVALID_VALUE);
}

TEST_F(Events, WaitListsAreChecked) {
  const Owned other = create(clCreateContext, nullptr, 1U, &device, nullptr, nullptr);
  const Owned foreign = create(clCreateUserEvent, other);
  const std::array<cl_event, 2> mixed{gate, foreign};
  const auto marker = clEnqueueMarkerWithWaitList;
  EXPECT_EQ(marker(queue, 1, nullptr, nullptr), CL_INVALID_EVENT_WAIT_LIST);
  EXPECT_EQ(marker(queue, 0, gate.address(), nullptr), CL_INVALID_EVENT_WAIT_LIST);
  EXPECT_EQ(marker(queue, 2, mixed.data(), nullptr), CL_INVALID_CONTEXT);
  EXPECT_EQ(clWaitForEvents(2, mixed.data()), CL_INVALID_CONTEXT);
  EXPECT_OK(clFinish(queue));
}

TEST_F(Events, AUserEventIsSetOnce) {
  EXPECT_EQ(status_of(gate), CL_SUBMITTED);
  EXPECT_EQ(clSetUserEventStatus(write(queue, one), CL_COMPLETE), CL_INVALID_EVENT);
  open_gate();
  EXPECT_EQ(clSetUserEventStatus(gate, -1), CL_INVALID_OPERATION);
  EXPECT_EQ(status_of(gate), CL_COMPLETE);
}

TEST_F(Events, AnInOrderQueueWaitsAndAnotherDoesNot) {
  write(queue, one, {gate});
  const Owned second = write(queue, two);
  EXPECT_OK(wait(write(make_queue(), one)));
  EXPECT_EQ(status_of(second), CL_QUEUED);
  open_gate();
  EXPECT_THAT(download<int>(buffer), ElementsAre(2));
}

TEST_F(Events, AnOutOfOrderQueuePassesABlockedCommand) {
  write(unordered, one, {gate});
  EXPECT_OK(wait(write(unordered, two)));
  open_gate();
  EXPECT_OK(clFinish(unordered));
  EXPECT_THAT(download<int>(buffer), ElementsAre(1));
}

// A thread that waits does work itself. If it took the unrelated command, it would never return.
TEST_F(Events, WaitingForAChainDoesNotWaitForAnUnrelatedCommand) {
  if (!(device_info<cl_bitfield>(CL_DEVICE_EXECUTION_CAPABILITIES) & CL_EXEC_NATIVE_KERNEL)) {
    GTEST_SKIP() << "the device runs no native kernels";
  }
  std::binary_semaphore may_end(0);
  void* argument = &may_end;
  const auto block = [](void* data) { (*static_cast<std::binary_semaphore**>(data))->acquire(); };
  for (const int length : {1, 3, 40}) {
    ASSERT_OK(clEnqueueNativeKernel(unordered, block, static_cast<void*>(&argument),
                                    sizeof argument, 0, nullptr, nullptr, 0, nullptr, nullptr));
    Owned last = write(unordered, one);
    for (int link = 0; link < length; ++link) last = write(unordered, two, {last});
    EXPECT_OK(wait(last));
    EXPECT_THAT(download<int>(buffer), ElementsAre(2));
    may_end.release();
    ASSERT_OK(clFinish(unordered));
  }
}

TEST_F(Events, AMarkerWaitsForEarlierCommandsAndHoldsUpNoLaterOne) {
  write(unordered, one, {gate});
  Owned<cl_event> marker;
  ASSERT_OK(clEnqueueMarkerWithWaitList(unordered, 0, nullptr, marker.out()));
  EXPECT_OK(wait(write(unordered, two)));
  EXPECT_EQ(status_of(marker), CL_QUEUED);
  open_gate();
  EXPECT_OK(wait(marker));
  EXPECT_THAT(download<int>(buffer), ElementsAre(1));
}

TEST_F(Events, ABarrierHoldsUpLaterCommands) {
  write(unordered, one, {gate});
  ASSERT_OK(clEnqueueBarrierWithWaitList(unordered, 0, nullptr, nullptr));
  const Owned later = write(unordered, two);
  EXPECT_EQ(status_of(later), CL_QUEUED);
  open_gate();
  EXPECT_OK(wait(later));
  EXPECT_THAT(download<int>(buffer), ElementsAre(2));
}

TEST_F(Events, ABarrierWithAListWaitsOnlyForThatList) {
  write(unordered, one, {gate});
  const Owned listed = write(unordered, two);
  ASSERT_OK(clEnqueueBarrierWithWaitList(unordered, 1, listed.address(), nullptr));
  EXPECT_OK(wait(write(unordered, two)));
  open_gate();
  EXPECT_OK(clFinish(unordered));
}

TEST_F(Events, AFailureSpreadsThroughWaitListsAndLeavesTheQueueUsable) {
  const Owned first = write(queue, one, {gate});
  const Owned second = write(unordered, one, {first});
  Heard heard;
  heard.listen(second, CL_COMPLETE);
  open_gate(-77);
  constexpr cl_int failed = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
  EXPECT_EQ(wait(second), failed);
  EXPECT_THAT(heard.wait(1), ElementsAre(failed));
  int value = 0;
  EXPECT_EQ(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 4, &value, 1, gate.address(), nullptr),
            failed);
  EXPECT_THAT(download<int>(buffer), ElementsAre(0));
}

TEST_F(Events, CallbacksComeInOrderWithoutAFlushOrAWait) {
  Heard heard;
  {
    const Owned brief_queue = make_queue();
    const Owned event = write(brief_queue, one, {gate});
    for (const cl_int trigger : {CL_COMPLETE, CL_RUNNING, CL_SUBMITTED})
      heard.listen(event, trigger);
  }
  EXPECT_THAT(heard.wait(0), ElementsAre());
  open_gate();
  EXPECT_THAT(heard.wait(3), ElementsAre(CL_SUBMITTED, CL_RUNNING, CL_COMPLETE));
}

TEST_F(Events, ACallbackForAStatusAlreadyPassedComesAtOnce) {
  open_gate();
  Heard heard;
  heard.listen(gate, CL_RUNNING);
  EXPECT_THAT(heard.wait(0), ElementsAre(CL_RUNNING));
}

TEST_F(Events, AWaitingThreadMayHoldALockThatACallbackTakes) {
  Heard heard;
  heard.listen(write(queue, one, {gate}), CL_COMPLETE);
  {
    const std::lock_guard lock(heard.mutex);
    open_gate();
    EXPECT_OK(clFinish(queue));
  }
  EXPECT_THAT(heard.wait(1), ElementsAre(CL_COMPLETE));
}

TEST_F(Events, ACallbackMayReleaseOtherWork) {
  const auto open = [](cl_event, cl_int, void* event) {
    EXPECT_OK(clSetUserEventStatus(static_cast<cl_event>(event), CL_COMPLETE));
  };
  write(queue, two, {gate});
  ASSERT_OK(clSetEventCallback(write(unordered, one), CL_COMPLETE, open, gate));
  EXPECT_THAT(download<int>(buffer), ElementsAre(2));
}

TEST_F(Events, ProfilingTimesAreInOrder) {
  const Owned profiled = make_queue(CL_QUEUE_PROFILING_ENABLE);
  const Owned event = write(profiled, one, {gate});
  const Owned plain = write(queue, one);
  ASSERT_OK(wait(plain));
  for (cl_event without : {event.get(), plain.get(), gate.get()}) {
    EXPECT_EQ(clGetEventProfilingInfo(without, CL_PROFILING_COMMAND_END, 0, nullptr, nullptr),
              CL_PROFILING_INFO_NOT_AVAILABLE);
  }
  const Owned next = write(profiled, two);
  open_gate();
  ASSERT_OK(clFinish(profiled));
  const auto time = [](cl_event of, cl_uint name) {
    return info<cl_ulong>(clGetEventProfilingInfo, of, name);
  };
  for (cl_uint name = CL_PROFILING_COMMAND_QUEUED; name < CL_PROFILING_COMMAND_COMPLETE; ++name) {
    EXPECT_GT(time(event, name), 0U);
    EXPECT_LE(time(event, name), time(event, name + 1));
  }
  EXPECT_LE(time(event, CL_PROFILING_COMMAND_END), time(next, CL_PROFILING_COMMAND_START));
}

TEST_F(Events, AChainOfAMillionNeedsNoStack) {
  for (const cl_int outcome : {CL_COMPLETE, -1}) {
    const Owned start = create(clCreateUserEvent, context);
    Owned<cl_event> last;
    for (int link = 0; link < 1'000'000; ++link) {
      Owned<cl_event> next;
      if (clEnqueueMarkerWithWaitList(unordered, 1, (link ? last : start).address(), next.out())) {
        FAIL() << "link " << link;
      }
      last = std::move(next);
    }
    ASSERT_OK(clSetUserEventStatus(start, outcome));
    EXPECT_EQ(wait(last) == CL_SUCCESS, outcome == CL_COMPLETE);
  }
}

}  // namespace
}  // namespace trefoil::test
