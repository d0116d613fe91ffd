// cl_khr_semaphore.

#include <thread>

#include "recording.h"
#include "trefoil/cl_tokens.h"

namespace trefoil::test {
namespace {

class Semaphores : public RecordingTest {
 protected:
  using Semaphore = std::unique_ptr<_cl_semaphore_khr, cl_int (*)(cl_semaphore_khr)>;
  using List = std::vector<cl_semaphore_khr>;
  static constexpr cl_properties type = CL_SEMAPHORE_TYPE_KHR;
  static constexpr cl_properties binary = CL_SEMAPHORE_TYPE_BINARY_KHR;

  Semaphore make(const std::vector<cl_properties>& properties = {type, binary, 0},
                 cl_int* code = nullptr) const {
    return {EXTENSION(clCreateSemaphoreWithPropertiesKHR)(context, properties.data(), code),
            EXTENSION(clReleaseSemaphoreKHR)};
  }
  cl_int signal(cl_command_queue on, const List& list, cl_event after = nullptr) const {
    return EXTENSION(clEnqueueSignalSemaphoresKHR)(
        on, list.size(), list.data(), nullptr, after ? 1 : 0, after ? &after : nullptr, nullptr);
  }
  Owned<cl_event> wait(cl_command_queue on, const List& list) const {
    Owned<cl_event> event;
    check(EXTENSION(clEnqueueWaitSemaphoresKHR)(on, list.size(), list.data(), nullptr, 0, nullptr,
                                                event.out()));
    return event;
  }
  cl_ulong payload() const {
    return info<cl_ulong>(EXTENSION(clGetSemaphoreInfoKHR), semaphore.get(),
                          CL_SEMAPHORE_PAYLOAD_KHR);
  }
  static cl_int status(cl_event event) {
    return info<cl_int>(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
  }

  Semaphore semaphore = make();
  Owned<cl_command_queue> other = make_queue();
};

TEST_F(Semaphores, ThePayloadFollowsTheCommands) {
  for (int round = 0; round < 3; ++round) {
    const Owned gate = create(clCreateUserEvent, context);
    ASSERT_OK(signal(queue, {semaphore.get()}, gate));
    EXPECT_EQ(payload(), 0U);
    ASSERT_OK(clSetUserEventStatus(gate, CL_COMPLETE));
    ASSERT_OK(clFinish(queue));
    EXPECT_EQ(payload(), 1U);
    wait(other, {semaphore.get()});
    ASSERT_OK(clFinish(other));
    EXPECT_EQ(payload(), 0U);
  }
}

TEST_F(Semaphores, AWaitNeedsAllOfItsSignalsWhicheverIsEnqueuedFirst) {
  const Semaphore second = make();
  ASSERT_OK(signal(queue, {semaphore.get()}));
  const Owned event = wait(other, {semaphore.get(), second.get()});
  ASSERT_OK(clFinish(queue));
  const Owned gate = create(clCreateUserEvent, context);
  ASSERT_OK(signal(queue, {second.get()}, gate));
  EXPECT_EQ(status(event), CL_QUEUED);
  ASSERT_OK(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT_OK(clWaitForEvents(1, event.address()));
}

TEST_F(Semaphores, TwoThreadsTakeTurnsWithoutWaitingForEachOther) {
  constexpr cl_uint rounds = 200;
  const Owned program = build("kernel void k(global uint* p, uint n) { *p = *p * 3 + n; }");
  const Owned data = upload(Numbers{0});
  const Semaphore back = make();
  const auto play = [&](cl_command_queue own, cl_uint n, cl_semaphore_khr in,
                        cl_semaphore_khr out) {
    const Owned kernel = create(clCreateKernel, program, "k");
    set_arguments(kernel, data, n);
    for (cl_uint round = 0; round < rounds; ++round) {
      wait(own, {in});
      EXPECT_OK(clEnqueueTask(own, kernel, 0, nullptr, nullptr));
      EXPECT_OK(signal(own, {out}));
    }
    EXPECT_OK(clFinish(own));
  };
  ASSERT_OK(signal(queue, {semaphore.get()}));
  {
    const std::jthread second(play, other.get(), 2, back.get(), semaphore.get());
    play(queue, 1, semaphore.get(), back.get());
  }
  cl_uint expected = 0;
  for (cl_uint round = 0; round < rounds; ++round) expected = (expected * 3 + 1) * 3 + 2;
  EXPECT_EQ(download<cl_uint>(data), Numbers{expected});
}

TEST_F(Semaphores, SignalsThatAreEnqueuedAheadAreAllKept) {
  for (int round = 0; round < 3; ++round) ASSERT_OK(signal(queue, {semaphore.get()}));
  for (int round = 0; round < 3; ++round) wait(other, {semaphore.get()});
  EXPECT_OK(clFinish(other));
}

TEST_F(Semaphores, CommandsOutliveTheirSemaphore) {
  const Owned gate = create(clCreateUserEvent, context);
  ASSERT_OK(signal(queue, {semaphore.get()}, gate));
  const Owned event = wait(other, {semaphore.get()});
  semaphore.reset();
  EXPECT_EQ(status(event), CL_QUEUED);
  ASSERT_OK(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT_OK(clWaitForEvents(1, event.address()));
}

TEST_F(Semaphores, AWaitFailsIfItsSignalDoesOrCanNeverCome) {
  const Owned gate = create(clCreateUserEvent, context);
  ASSERT_OK(signal(queue, {semaphore.get()}, gate));
  const Owned first = wait(other, {semaphore.get()});
  ASSERT_OK(clSetUserEventStatus(gate, -1));
  EXPECT_EQ(clWaitForEvents(1, first.address()), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  const Owned second = wait(other, {semaphore.get()});
  semaphore.reset();
  EXPECT_EQ(clWaitForEvents(1, second.address()), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
}

TEST_F(Semaphores, BadPropertiesAreRefused) {
  const auto code = [&](const std::vector<cl_properties>& properties) {
    cl_int result = CL_SUCCESS;
    EXPECT_EQ(make(properties, &result), nullptr);
    return result;
  };
  constexpr cl_properties list = CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR;
  const auto own = reinterpret_cast<cl_properties>(device);
  EXPECT_EQ(code({}), CL_INVALID_VALUE);
  EXPECT_EQ(code({0}), CL_INVALID_VALUE);
  EXPECT_EQ(code({type, 99, 0}), CL_INVALID_PROPERTY);
  EXPECT_EQ(code({type, binary, type, binary, 0}), CL_INVALID_PROPERTY);
  EXPECT_EQ(code({type, binary, 99, 0, 0}), CL_INVALID_PROPERTY);
  EXPECT_EQ(code({type, binary, list, 0, 0}), CL_INVALID_DEVICE);
  EXPECT_EQ(code({type, binary, list, own, own, 0, 0}), CL_INVALID_DEVICE);
  EXPECT_EQ(code({type, binary, list, 99, 0, 0}), CL_INVALID_DEVICE);
  const std::vector good{list, own, cl_properties{}, type, binary, cl_properties{}};
  EXPECT_EQ(info_list<cl_properties>(EXTENSION(clGetSemaphoreInfoKHR), make(good).get(),
                                     CL_SEMAPHORE_PROPERTIES_KHR),
            good);
}

TEST_F(Semaphores, ARefusedCommandSignalsNothing) {
  const Owned failed = create(clCreateUserEvent, context);
  ASSERT_OK(clSetUserEventStatus(failed, -1));
  const Owned foreign = create(clCreateContext, nullptr, 1U, &device, nullptr, nullptr);
  EXPECT_EQ(signal(queue, {}), CL_INVALID_VALUE);
  EXPECT_EQ(signal(queue, {semaphore.get(), nullptr}), CL_INVALID_SEMAPHORE_KHR);
  EXPECT_EQ(signal(queue, {semaphore.get()}, failed), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  EXPECT_EQ(signal(create(clCreateCommandQueue, foreign, device, 0U), {semaphore.get()}),
            CL_INVALID_CONTEXT);
  EXPECT_EQ(EXTENSION(clEnqueueWaitSemaphoresKHR)(queue, 1, nullptr, nullptr, 0, nullptr, nullptr),
            CL_INVALID_SEMAPHORE_KHR);
  ASSERT_OK(clFinish(queue));
  EXPECT_EQ(payload(), 0U);
}

}  // namespace
}  // namespace trefoil::test
