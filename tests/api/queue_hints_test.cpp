// cl_khr_priority_hints and cl_khr_throttle_hints.

#include <CL/cl_ext.h>

#include <latch>
#include <list>
#include <semaphore>

#include "programs.h"

namespace trefoil::test {
namespace {

using Properties = std::vector<cl_queue_properties>;

class QueueHints : public ProgramTest {
 protected:
  Owned<cl_command_queue> queue_with(const Properties& properties) const {
    return create(clCreateCommandQueueWithProperties, context, device, properties.data());
  }
  cl_int code_with(const Properties& properties) const {
    return creation_code(clCreateCommandQueueWithProperties, context, device, properties.data());
  }

  // Runs `work` as a native kernel on a new queue.
  void start(cl_queue_properties priority, std::function<void()> work) {
    const std::function<void()>* pointer = &work_.emplace_back(std::move(work));
    const auto call = [](void* argument) { (**static_cast<std::function<void()>**>(argument))(); };
    queues_.push_back(queue_with({CL_QUEUE_PRIORITY_KHR, priority, 0}));
    check(clEnqueueNativeKernel(queues_.back(), call, static_cast<void*>(&pointer), sizeof(void*),
                                0, nullptr, nullptr, 0, nullptr, nullptr));
  }
  void finish_all() const {
    for (const auto& each : queues_) check(clFinish(each));
  }

 private:
  std::list<std::function<void()>> work_;
  std::vector<Owned<cl_command_queue>> queues_;
};

TEST_F(QueueHints, EveryCombinationIsKeptAndWorks) {
  const Owned kernel = build_kernel("kernel void k(global int* p) { p[get_global_id(0)] += 1; }");
  std::vector<int> expected(100'000);
  const Owned buffer = upload(expected);
  set_arguments(kernel, buffer);
  for (const cl_queue_properties priority : {1, 2, 4}) {
    for (const cl_queue_properties throttle : {1, 2, 4}) {
      const Properties list{CL_QUEUE_THROTTLE_KHR, throttle, CL_QUEUE_PRIORITY_KHR, priority, 0};
      queue = queue_with(list);
      EXPECT_EQ(
          info_list<cl_queue_properties>(clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES_ARRAY),
          list);
      launch(kernel, {expected.size()});
      ASSERT_OK(clFinish(queue));
    }
  }
  std::ranges::fill(expected, 9);
  EXPECT_EQ(download<int>(buffer), expected);
}

TEST_F(QueueHints, BadOnesAreRefused) {
  for (const cl_queue_properties name : {CL_QUEUE_PRIORITY_KHR, CL_QUEUE_THROTTLE_KHR}) {
    for (const cl_queue_properties value : {0UL, 3UL, 8UL, 1UL << 32 | 1}) {
      EXPECT_EQ(code_with({name, value, 0}), CL_INVALID_VALUE) << value;
    }
    EXPECT_EQ(code_with({name, 1, name, 1, 0}), CL_INVALID_VALUE);
    EXPECT_EQ(code_with({name, 1, CL_QUEUE_PROPERTIES,
                         CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0}),
              CL_INVALID_QUEUE_PROPERTIES);
  }
}

TEST_F(QueueHints, ReadyCommandsStartByPriorityAndThenInOrder) {
  if (!(device_info<cl_bitfield>(CL_DEVICE_EXECUTION_CAPABILITIES) & CL_EXEC_NATIVE_KERNEL)) {
    GTEST_SKIP() << "the device runs no native kernels";
  }
  constexpr int engine_threads = 4;
  std::latch all_busy(engine_threads);
  std::counting_semaphore<> may_end(0);
  for (int thread = 0; thread < engine_threads; ++thread) {
    start(CL_QUEUE_PRIORITY_MED_KHR, [&] {
      all_busy.count_down();
      may_end.acquire();
    });
  }
  all_busy.wait();

  constexpr int high = CL_QUEUE_PRIORITY_HIGH_KHR;
  constexpr int medium = CL_QUEUE_PRIORITY_MED_KHR;
  constexpr int low = CL_QUEUE_PRIORITY_LOW_KHR;
  const std::vector priorities{low, high, low, medium, high, medium, low};
  std::vector<size_t> order;
  std::latch all_ran(std::ssize(priorities));
  for (size_t index = 0; index < priorities.size(); ++index) {
    start(priorities[index], [&, index] {
      order.push_back(index);
      all_ran.count_down();
    });
  }
  may_end.release();
  all_ran.wait();
  may_end.release(engine_threads - 1);
  finish_all();
  EXPECT_THAT(order, ElementsAre(1, 4, 3, 5, 0, 2, 6));
}

}  // namespace
}  // namespace trefoil::test
