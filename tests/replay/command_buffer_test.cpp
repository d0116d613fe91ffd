// cl_khr_command_buffer.

#include <array>
#include <future>
#include <numeric>
#include <thread>

#include "recording.h"

namespace trefoil::test {
namespace {

using CommandBuffers = RecordingTest;
using namespace std::chrono_literals;

TEST_F(CommandBuffers, EachLaunchKeepsItsArgumentsAndItsPlace) {
  const Owned kernel = build_kernel(append_digit);
  const Owned data = upload(Numbers(3));
  const CommandBuffer buffer = begin();
  for (const cl_uint digit : {1, 2, 3}) {
    set_arguments(kernel, data, digit);
    ASSERT_OK(record(buffer, kernel, digit));
  }
  set_arguments(kernel, data, 9);
  ASSERT_OK(finalize(buffer));
  EXPECT_EQ(download<cl_uint>(data), Numbers(3));
  for (int run = 0; run < 3; ++run) ASSERT_OK(replay(buffer));
  EXPECT_EQ(download<cl_uint>(data), (Numbers{123123123, 232323, 333}));
}

// Each kind takes another way through a driver's plan.
TEST_F(CommandBuffers, EveryReplayGivesWhatEnqueueingDoes) {
  const Owned program = build(R"(
      constant uint table[4] = {3, 5, 7, 11};
      global uint calls;
      typedef struct { uint words[100]; } Large;
      #define ID (get_global_id(0) - get_global_offset(0))
      #define KERNEL(name) kernel void name(global uint* p, local uint* shared, Large large)
      KERNEL(straight) { p[ID] = p[ID] * 3 + get_global_id(0) + get_local_id(0); }
      KERNEL(looping) { for (uint i = p[ID] % 7; i > 0; --i) p[ID] = p[ID] * 5 + table[i % 4]; }
      KERNEL(sharing) {
        shared[get_local_id(0)] = p[ID];
        barrier(CLK_LOCAL_MEM_FENCE);
        p[ID] += shared[get_local_size(0) - 1 - get_local_id(0)];
      }
      KERNEL(indexing) { p[ID] += large.words[p[ID] % 100]; }
      KERNEL(summing) { atomic_add(p, ID); }
      KERNEL(counting) { if (ID == 0) calls += p[0]; }
      KERNEL(draining) { if (ID == 0) { p[1] += calls; calls = 0; } })",
                              "-cl-std=CL3.0");
  std::array<cl_uint, 100> large{};
  std::iota(large.begin(), large.end(), 50);
  const std::array<size_t, 3> ranges[] = {
      {0, 1, 1}, {0, 64, 16}, {0, 37, 8}, {5, 32, 8}, {0, 100'000, 50}};
  Numbers expected(100'000);
  std::iota(expected.begin(), expected.end(), 0);
  const Owned enqueued = upload(expected);
  const Owned replayed = upload(expected);

  const CommandBuffer buffer = begin();
  for (unsigned run = 0; run < enough_runs; ++run) {
    for (const char* name :
         {"straight", "looping", "sharing", "indexing", "summing", "counting", "draining"}) {
      const Owned kernel = create(clCreateKernel, program, name);
      for (const auto& [offset, global, local] : ranges) {
        set_arguments(kernel, enqueued, LocalBytes{local * sizeof(cl_uint)}, large);
        launch(kernel, {global}, {local}, {offset});
        if (run != 0) continue;
        set_arguments(kernel, replayed);
        ASSERT_OK(KHR(clCommandNDRangeKernelKHR)(buffer.get(), nullptr, nullptr, kernel, 1, &offset,
                                                 &global, &local, 0, nullptr, nullptr, nullptr));
      }
    }
    if (run == 0) check(finalize(buffer));
    ASSERT_OK(replay(buffer));
    ASSERT_EQ(download<cl_uint>(replayed), download<cl_uint>(enqueued)) << "run " << run;
  }
}

TEST_F(CommandBuffers, ABriefLaunchStaysRightWhenItsDataMakeItLong) {
  const Owned kernel = build_kernel(R"(
      #define MIX x = (x ^ x >> 7) * 2654435761u + p[x % 512];
      #define MIX4 MIX MIX MIX MIX
      kernel void k(global uint* out, global const uint* p) {
        uint x = get_global_id(0);
        if (p[0] != 0) { MIX4 MIX4 MIX4 MIX4 }
        out[get_global_id(0)] += x;
      })");
  Numbers expected(512);
  const Owned out = upload(expected);
  const Owned input = upload(expected);
  set_arguments(kernel, out, input);
  const CommandBuffer buffer = begin();
  ASSERT_OK(record(buffer, kernel, expected.size()));
  ASSERT_OK(finalize(buffer));
  constexpr cl_uint runs = 70;
  for (const cl_uint value : {0, 1, 0}) {
    ASSERT_OK(
        clEnqueueFillBuffer(queue, input, &value, 4, 0, 4 * expected.size(), 0, nullptr, nullptr));
    for (cl_uint run = 0; run < runs; ++run) ASSERT_OK(replay(buffer));
    for (cl_uint id = 0; id < expected.size(); ++id) {
      cl_uint x = id;
      for (cl_uint step = 0; step < 16 * value; ++step) x = (x ^ x >> 7) * 2654435761U + value;
      expected[id] += runs * x;
    }
    EXPECT_EQ(download<cl_uint>(out), expected);
  }
}

TEST_F(CommandBuffers, ReplaysSeeWhatTheHostWritesBetweenThem) {
  const Owned kernel = build_kernel(append_digit);
  Numbers host(64);
  const Owned data = make_buffer(sizeof(cl_uint) * host.size(), CL_MEM_USE_HOST_PTR, host.data());
  set_arguments(kernel, data, 7);
  const CommandBuffer buffer = begin();
  ASSERT_OK(record(buffer, kernel, 1));
  ASSERT_OK(finalize(buffer));
  for (cl_uint run = 0; run < enough_runs; ++run) {
    void* mapped =
        clEnqueueMapBuffer(queue, data, CL_TRUE, CL_MAP_WRITE, 0, 4, 0, nullptr, nullptr, nullptr);
    *static_cast<cl_uint*>(mapped) = run;
    ASSERT_OK(clEnqueueUnmapMemObject(queue, data, mapped, 0, nullptr, nullptr));
    ASSERT_OK(replay(buffer));
    EXPECT_EQ(download<cl_uint>(data)[0], run * 10 + 7);
  }
}

TEST_F(CommandBuffers, TransfersImagesAndLaunchesFollowEachOther) {
  if (!device_info<cl_bool>(CL_DEVICE_IMAGE_SUPPORT)) GTEST_SKIP() << "no images";
  const Owned kernel = build_kernel(R"(
      kernel void k(global uint* p, read_only image2d_t image, sampler_t sampler) {
        int x = get_global_id(0);
        p[x] += read_imageui(image, sampler, (int2)(x + 1, 0)).x;
      })");
  const cl_image_format format{CL_R, CL_UNSIGNED_INT32};
  const cl_image_desc shape{CL_MEM_OBJECT_IMAGE2D, 4, 1};
  const Owned image = create(clCreateImage, context, CL_MEM_READ_WRITE, &format, &shape, nullptr);
  const Owned data = upload(Numbers{1, 2, 3, 4});
  set_arguments(
      kernel, data, image,
      create(clCreateSampler, context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST));
  const size_t origin[3]{};
  const size_t region[3]{4, 1, 1};
  const cl_uint one = 1;
  const CommandBuffer buffer = begin();
  ASSERT_OK(KHR(clCommandCopyBufferToImageKHR)(buffer.get(), nullptr, nullptr, data, image, 0,
                                               origin, region, 0, nullptr, nullptr, nullptr));
  ASSERT_OK(record(buffer, kernel, 4));
  ASSERT_OK(KHR(clCommandFillBufferKHR)(buffer.get(), nullptr, nullptr, data, &one, 4, 8, 4, 0,
                                        nullptr, nullptr, nullptr));
  ASSERT_OK(finalize(buffer));
  Numbers expected{1, 2, 3, 4};
  for (unsigned run = 0; run < enough_runs; ++run) {
    ASSERT_OK(replay(buffer));
    expected = {expected[0] + expected[1], expected[1] + expected[2], 1, 2 * expected[3]};
    EXPECT_EQ(download<cl_uint>(data), expected);
  }
}

TEST_F(CommandBuffers, ALongOneIsOneCommandWithOneProfile) {
  queue = make_queue(CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  const Owned kernel = build_kernel("kernel void k(global uint* p, uint n) { *p = *p * 3 + n; }");
  const Owned data = upload(Numbers{0});
  const CommandBuffer buffer = begin();
  constexpr cl_uint count = 300;
  for (cl_uint step = 0; step < count; ++step) {
    set_arguments(kernel, data, step);
    ASSERT_OK(record(buffer, kernel, 1));
    ASSERT_OK(KHR(clCommandBarrierWithWaitListKHR)(buffer.get(), nullptr, nullptr, 0, nullptr,
                                                   nullptr, nullptr));
  }
  ASSERT_OK(finalize(buffer));
  cl_uint expected = 0;
  for (unsigned run = 0; run < enough_runs; ++run) {
    Owned<cl_event> event;
    ASSERT_OK(replay(buffer, nullptr, event.out()));
    ASSERT_OK(clWaitForEvents(1, event.address()));
    for (cl_uint step = 0; step < count; ++step) expected = expected * 3 + step;
    EXPECT_EQ(download<cl_uint>(data), Numbers{expected});
    EXPECT_EQ(info<cl_command_type>(clGetEventInfo, event, CL_EVENT_COMMAND_TYPE),
              CL_COMMAND_COMMAND_BUFFER_KHR);
    EXPECT_LT(info<cl_ulong>(clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_START),
              info<cl_ulong>(clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_END));
  }
}

TEST_F(CommandBuffers, EveryReplayPrints) {
  const CommandBuffer buffer = begin();
  ASSERT_OK(record(buffer, build_kernel(R"(kernel void k() { printf("%d", 7); })"), 1));
  ASSERT_OK(finalize(buffer));
  testing::internal::CaptureStdout();
  for (unsigned run = 0; run < enough_runs; ++run) EXPECT_OK(replay(buffer));
  EXPECT_OK(clFinish(queue));
  EXPECT_EQ(testing::internal::GetCapturedStdout(), std::string(enough_runs, '7'));
}

TEST_F(CommandBuffers, OneWithNoWorkStillTakesItsTurn) {
  const CommandBuffer buffer = begin();
  ASSERT_OK(record(buffer, build_kernel("kernel void k() {}"), 0));
  ASSERT_OK(finalize(buffer));
  const Owned gate = create(clCreateUserEvent, context);
  Owned<cl_event> event;
  ASSERT_OK(replay(buffer, gate, event.out()));
  EXPECT_EQ(info<cl_int>(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS), CL_QUEUED);
  ASSERT_OK(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT_OK(clWaitForEvents(1, event.address()));
}

TEST_F(CommandBuffers, APendingReplayOutlivesAllThatItWasMadeFrom) {
  const Owned out = upload(Numbers{0});
  const Owned gate = create(clCreateUserEvent, context);
  std::promise<void> freed;
  std::future<void> is_freed = freed.get_future();
  {
    const Owned kernel = build_kernel(append_digit);
    const Owned data = upload(Numbers{4});
    const auto tell = [](cl_mem, void* promise) {
      static_cast<std::promise<void>*>(promise)->set_value();
    };
    ASSERT_OK(clSetMemObjectDestructorCallback(data, tell, &freed));
    set_arguments(kernel, data, 2);
    const CommandBuffer buffer = begin();
    ASSERT_OK(record(buffer, kernel, 1));
    ASSERT_OK(KHR(clCommandCopyBufferKHR)(buffer.get(), nullptr, nullptr, data, out, 0, 0, 4, 0,
                                          nullptr, nullptr, nullptr));
    ASSERT_OK(finalize(buffer));
    for (unsigned run = 0; run < enough_runs; ++run) ASSERT_OK(replay(buffer, gate));
  }
  EXPECT_EQ(is_freed.wait_for(0s), std::future_status::timeout);
  ASSERT_OK(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT_EQ(download<cl_uint>(out), Numbers{422222});
  EXPECT_EQ(is_freed.wait_for(60s), std::future_status::ready);
}

TEST_F(CommandBuffers, ItKeepsItsQueue) {
  const CommandBuffer buffer = begin();
  const Owned kernel = build_kernel(append_digit);
  const Owned data = upload(Numbers{1});
  set_arguments(kernel, data, 2);
  queue = make_queue();
  ASSERT_OK(record(buffer, kernel, 1));
  ASSERT_OK(finalize(buffer));
  Owned<cl_event> event;
  ASSERT_OK(replay(buffer, nullptr, event.out()));
  ASSERT_OK(clWaitForEvents(1, event.address()));
  EXPECT_EQ(download<cl_uint>(data), Numbers{12});
}

TEST_F(CommandBuffers, AFailedWaitSkipsOnlyThatReplay) {
  const Owned kernel = build_kernel(append_digit);
  const Owned data = upload(Numbers{1});
  set_arguments(kernel, data, 2);
  const CommandBuffer buffer = begin();
  ASSERT_OK(record(buffer, kernel, 1));
  ASSERT_OK(finalize(buffer));
  const Owned gate = create(clCreateUserEvent, context);
  Owned<cl_event> skipped;
  ASSERT_OK(replay(buffer, gate, skipped.out()));
  ASSERT_OK(replay(buffer));
  ASSERT_OK(clSetUserEventStatus(gate, -1));
  EXPECT_EQ(clWaitForEvents(1, skipped.address()), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  EXPECT_EQ(download<cl_uint>(data), Numbers{12});
}

TEST_F(CommandBuffers, ThreadsRecordIntoOneAndReplayItAtOnce) {
  constexpr unsigned threads = 4;
  constexpr unsigned each = 20;
  const Owned kernel = build_kernel("kernel void k(global uint* p) { atomic_inc(p); }");
  const Owned data = upload(Numbers{0});
  set_arguments(kernel, data);
  const CommandBuffer buffer = begin(CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR);
  const auto on_threads = [](const auto& work) {
    std::array<std::jthread, threads> running;
    for (std::jthread& thread : running) thread = std::jthread(work);
  };
  on_threads([&] {
    for (unsigned step = 0; step < each; ++step) EXPECT_OK(record(buffer, kernel, 8));
  });
  ASSERT_OK(finalize(buffer));
  on_threads([&] {
    const Owned own = make_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    for (unsigned run = 0; run < enough_runs; ++run) EXPECT_OK(replay_on(own, buffer));
    EXPECT_OK(clFinish(own));
  });
  EXPECT_EQ(download<cl_uint>(data), Numbers{threads * each * 8 * threads * enough_runs});
}

TEST_F(CommandBuffers, ReplaysThatPollAPipeLeaveAThreadForItsWriter) {
  if (!supports("__opencl_c_pipes")) GTEST_SKIP() << "no pipes";
  const Owned program = build(R"(
      kernel void take(read_only pipe uint from, global uint* sum) {
        uint value;
        while (read_pipe(from, &value) != 0) {}
        atomic_add(sum, value);
      }
      kernel void give(write_only pipe uint to, uint value) { write_pipe(to, &value); })",
                              "-cl-std=CL2.0");
  std::array<Owned<cl_command_queue>, 8> readers;
  for (auto& reader : readers) reader = make_queue();
  const Owned pipe = create(clCreatePipe, context, 0U, 4U, 16U, nullptr);
  const Owned sum = upload(Numbers{0});
  const Owned take = create(clCreateKernel, program, "take");
  const Owned give = create(clCreateKernel, program, "give");
  set_arguments(take, pipe, sum);
  set_arguments(give, pipe, 7);
  const CommandBuffer buffer = begin(CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR);
  ASSERT_OK(record(buffer, take, 1));
  ASSERT_OK(finalize(buffer));
  // The first run must not leave threads behind that would serve the later ones.
  for (const size_t count : {size_t{1}, readers.size()}) {
    for (size_t index = 0; index < count; ++index) ASSERT_OK(replay_on(readers[index], buffer));
    launch(give, {count});
    for (const auto& reader : readers) ASSERT_OK(clFinish(reader));
  }
  EXPECT_EQ(download<cl_uint>(sum), Numbers{7 * (1 + readers.size())});
}

TEST_F(CommandBuffers, ABlockingFreeWaitsForAReplayThatUsesTheMemory) {
  if (!supports("cl_intel_unified_shared_memory")) GTEST_SKIP() << "no unified shared memory";
  void* shared = EXTENSION(clHostMemAllocINTEL)(context, nullptr, 4, 0, nullptr);
  const Owned kernel = build_kernel(append_digit);
  ASSERT_OK(EXTENSION(clSetKernelArgMemPointerINTEL)(kernel, 0, shared));
  const cl_uint digit = 1;
  ASSERT_OK(clSetKernelArg(kernel, 1, sizeof digit, &digit));
  const CommandBuffer buffer = begin();
  ASSERT_OK(record(buffer, kernel, 1));
  ASSERT_OK(finalize(buffer));
  const Owned gate = create(clCreateUserEvent, context);
  ASSERT_OK(replay(buffer, gate));
  auto freed =
      std::async(std::launch::async, EXTENSION(clMemBlockingFreeINTEL), context.get(), shared);
  EXPECT_EQ(freed.wait_for(50ms), std::future_status::timeout);
  ASSERT_OK(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT_OK(freed.get());
}

TEST_F(CommandBuffers, BadCreationsAreRefused) {
  const auto code = [&](cl_uint count, const cl_command_queue* queues,
                        const std::vector<cl_properties>& properties) {
    cl_int result = CL_SUCCESS;
    EXPECT_EQ(KHR(clCreateCommandBufferKHR)(count, queues, properties.data(), &result), nullptr);
    return result;
  };
  const cl_command_queue two[]{queue, queue};
  const cl_command_queue none[]{nullptr};
  constexpr cl_properties flags = CL_COMMAND_BUFFER_FLAGS_KHR;
  EXPECT_EQ(code(0, two, {}), CL_INVALID_VALUE);
  EXPECT_EQ(code(2, two, {}), CL_INVALID_VALUE);
  EXPECT_EQ(code(1, nullptr, {}), CL_INVALID_VALUE);
  EXPECT_EQ(code(1, none, {}), CL_INVALID_COMMAND_QUEUE);
  EXPECT_EQ(code(1, two, {flags, 1 << 20, 0}), CL_INVALID_VALUE);
  EXPECT_EQ(code(1, two, {flags, 0, flags, 0, 0}), CL_INVALID_VALUE);
  EXPECT_EQ(code(1, two, {1, 0, 0}), CL_INVALID_VALUE);
}

TEST_F(CommandBuffers, ARefusedCommandLeavesNoTrace) {
  const Owned kernel = build_kernel(append_digit);
  const Owned data = upload(Numbers{1, 1});
  const CommandBuffer buffer = begin();
  EXPECT_EQ(record(buffer, kernel, 2), CL_INVALID_KERNEL_ARGS);
  set_arguments(kernel, data, 2);
  EXPECT_EQ(record(buffer, kernel, 3, 2), CL_INVALID_WORK_GROUP_SIZE);
  EXPECT_EQ(record(buffer, nullptr, 2), CL_INVALID_KERNEL);
  const auto copy = [&](size_t to, cl_command_queue given,
                        const std::vector<cl_sync_point_khr>& after,
                        cl_mutable_command_khr* command = nullptr) {
    return KHR(clCommandCopyBufferKHR)(buffer.get(), given, nullptr, data, data, 0, to, 4,
                                       after.size(), after.data(), nullptr, command);
  };
  cl_mutable_command_khr command = nullptr;
  EXPECT_EQ(copy(0, nullptr, {}), CL_MEM_COPY_OVERLAP);
  EXPECT_EQ(copy(8, nullptr, {}), CL_INVALID_VALUE);
  EXPECT_EQ(copy(4, queue, {}), CL_INVALID_COMMAND_QUEUE);
  EXPECT_EQ(copy(4, nullptr, {}, &command), CL_INVALID_VALUE);
  EXPECT_EQ(copy(4, nullptr, {0}), CL_INVALID_SYNC_POINT_WAIT_LIST_KHR);
  EXPECT_EQ(copy(4, nullptr, {1}), CL_INVALID_SYNC_POINT_WAIT_LIST_KHR);
  EXPECT_THAT(errors().back(),
              testing::StartsWith("clCommandCopyBufferKHR: CL_INVALID_SYNC_POINT_WAIT_LIST_KHR: "));
  EXPECT_EQ(replay(buffer), CL_INVALID_OPERATION);

  ASSERT_OK(record(buffer, kernel, 1));
  ASSERT_OK(finalize(buffer));
  EXPECT_EQ(finalize(buffer), CL_INVALID_OPERATION);
  EXPECT_EQ(record(buffer, kernel, 2), CL_INVALID_OPERATION);
  ASSERT_OK(replay(buffer));
  EXPECT_EQ(download<cl_uint>(data), (Numbers{12, 1}));
}

TEST_F(CommandBuffers, BadEnqueuesAreRefused) {
  CommandBuffer buffer = begin();
  ASSERT_OK(finalize(buffer));
  const auto enqueue = KHR(clEnqueueCommandBufferKHR);
  cl_command_queue two[]{queue, queue};
  EXPECT_EQ(enqueue(1, nullptr, buffer.get(), 0, nullptr, nullptr), CL_INVALID_VALUE);
  EXPECT_EQ(enqueue(0, two, buffer.get(), 0, nullptr, nullptr), CL_INVALID_VALUE);
  EXPECT_EQ(enqueue(2, two, buffer.get(), 0, nullptr, nullptr), CL_INVALID_VALUE);
  EXPECT_EQ(enqueue(0, nullptr, buffer.get(), 1, nullptr, nullptr), CL_INVALID_EVENT_WAIT_LIST);
  EXPECT_EQ(replay_on(nullptr, buffer), CL_INVALID_COMMAND_QUEUE);
  const Owned foreign = create(clCreateContext, nullptr, 1U, &device, nullptr, nullptr);
  EXPECT_EQ(replay_on(create(clCreateCommandQueue, foreign, device, 0U), buffer),
            CL_INVALID_CONTEXT);
  EXPECT_EQ(replay(buffer, create(clCreateUserEvent, foreign)), CL_INVALID_CONTEXT);

  cl_command_buffer_khr released = buffer.get();
  buffer.reset();
  for (cl_command_buffer_khr bad :
       {released, cl_command_buffer_khr{}, reinterpret_cast<cl_command_buffer_khr>(queue.get())}) {
    EXPECT_EQ(enqueue(0, nullptr, bad, 0, nullptr, nullptr), CL_INVALID_COMMAND_BUFFER_KHR);
    EXPECT_EQ(KHR(clReleaseCommandBufferKHR)(bad), CL_INVALID_COMMAND_BUFFER_KHR);
  }
}

}  // namespace
}  // namespace trefoil::test
