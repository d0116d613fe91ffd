// Objects and threads that end while the driver has work.

#include <sys/wait.h>

#include <atomic>
#include <future>
#include <thread>

#include "programs.h"

namespace trefoil::test {
namespace {

using Lifetime = ProgramTest;

TEST_F(Lifetime, AReleasedArgumentIsNeverTakenForAnotherBuffer) {
  const Owned kernel = build_kernel(store_seven);
  Owned gone = make_buffer(4);
  auto* const handle = gone.get();
  set_arguments(kernel, gone);
  gone.reset();
  Owned<cl_mem> other;
  while (other.get() != handle) other = upload(std::vector{0});
  EXPECT_EQ(clEnqueueTask(queue, kernel, 0, nullptr, nullptr), CL_INVALID_KERNEL_ARGS);
  EXPECT_THAT(download<int>(other), ElementsAre(0));
}

TEST_F(Lifetime, AnArgumentMayBeReleasedDuringTheEnqueue) {
  const Owned kernel = build_kernel(store_seven);
  for (int round = 0; round < 300; ++round) {
    Owned buffer = make_buffer(4);
    set_arguments(kernel, buffer);
    const std::jthread releaser([&] { buffer.reset(); });
    for (int count = 0; count < 20; ++count) {
      ASSERT_THAT(clEnqueueTask(queue, kernel, 0, nullptr, nullptr),
                  testing::AnyOf(CL_SUCCESS, CL_INVALID_KERNEL_ARGS));
      ASSERT_OK(clFinish(queue));
    }
  }
}

struct Ends {
  std::mutex mutex;
  std::vector<cl_mem> order;
  std::promise<void> both;
};

TEST_F(Lifetime, ADestructorCallbackMayTakeALockThatIsHeldRoundFinish) {
  Ends ends;
  const auto note = [](cl_mem handle, void* data) {
    auto& seen = *static_cast<Ends*>(data);
    std::unique_lock lock(seen.mutex);
    seen.order.push_back(handle);
    if (seen.order.size() < 2) return;
    std::promise both = std::move(seen.both);
    lock.unlock();
    both.set_value();
  };
  const std::future ended = ends.both.get_future();
  Owned whole = make_buffer(256);
  const cl_buffer_region region{0, 4};
  Owned part = create(clCreateSubBuffer, whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region);
  const std::vector expected{part.get(), whole.get()};
  for (auto* handle : expected) ASSERT_OK(clSetMemObjectDestructorCallback(handle, note, &ends));
  const Owned kernel = build_kernel(store_seven);
  const Owned gate = create(clCreateUserEvent, context);
  set_arguments(kernel, part);
  ASSERT_OK(clEnqueueTask(queue, kernel, 1, gate.address(), nullptr));
  part.reset();
  {
    const std::lock_guard lock(ends.mutex);
    ASSERT_OK(clSetUserEventStatus(gate, CL_COMPLETE));
    ASSERT_OK(clFinish(queue));
    whole.reset();
  }
  ASSERT_EQ(ended.wait_for(patience), std::future_status::ready);
  const std::lock_guard lock(ends.mutex);
  EXPECT_EQ(ends.order, expected);
}

TEST_F(Lifetime, AForkedChildRepeatsNoCallbackOfItsParent) {
  static std::atomic<int> calls;
  static std::atomic<bool> may_return;
  calls = 0;
  may_return = false;
  const auto count = [](cl_event, cl_int, void*) {
    ++calls;
    may_return.wait(false);
  };
  const auto cause = [&](int times, void (*callback)(cl_event, cl_int, void*)) {
    const Owned event = create(clCreateUserEvent, context);
    for (; times > 0; --times) check(clSetEventCallback(event, CL_COMPLETE, callback, nullptr));
    check(clSetUserEventStatus(event, CL_COMPLETE));
  };
  cause(2, count);
  while (calls == 0) std::this_thread::yield();
  const pid_t child = fork();
  may_return = true;
  may_return.notify_all();
  if (child == 0) {
    alarm(patience.count());
    if (!device_info<cl_bool>(CL_DEVICE_AVAILABLE)) _exit(1);
    cause(1, [](cl_event, cl_int, void*) { _exit(calls); });
    for (;;) pause();
  }
  int status = -1;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, W_EXITCODE(1, 0));
  while (calls < 2) std::this_thread::yield();
}

// The thread that forks is the child's main thread, and this one has no frames of Google Test,
// which would catch the unwinding.
TEST_F(Lifetime, CallbacksGoOnAfterTheMainThreadHasEnded) {
  if (!device_info<std::string>(CL_DEVICE_NAME).starts_with("lanepipe")) GTEST_SKIP();
  pid_t child = 0;
  std::thread([&] {
    if ((child = fork()) != 0) return;
    alarm(patience.count());
    static const pthread_t main_thread = pthread_self();
    const auto outlive_main = [](cl_event, cl_int, void*) { pthread_join(main_thread, nullptr); };
    const auto pass = [](cl_event, cl_int, void*) { _exit(7); };
    const Owned event = create(clCreateUserEvent, context);
    check(clSetEventCallback(event, CL_COMPLETE, outlive_main, nullptr));
    check(clSetEventCallback(event, CL_COMPLETE, pass, nullptr));
    check(clSetUserEventStatus(event, CL_COMPLETE));
    pthread_exit(nullptr);
  }).join();
  int status = -1;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, W_EXITCODE(7, 0));
}

}  // namespace
}  // namespace trefoil::test
