// Kernels that enqueue.

#include "pipes/pipe_test.h"

namespace trefoil::test {
namespace {

constexpr const char* prelude = R"(
    #define ENQUEUE(...) enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, __VA_ARGS__)
    #define ONE ndrange_1D(1)
)";

class Enqueue : public PipeTest {
 protected:
  void SetUp() override {
    PipeTest::SetUp();
    if (!IsSkipped()) device_queue = make_device_queue(by_default);
  }

  Owned<cl_kernel> kernel_of(const std::string& body, const std::string& before = "",
                             const std::string& options = "") const {
    return build_kernel(prelude + before + "\nkernel void k(global int* out) {" + body + "}",
                        (version_2 + (" " + options)).c_str());
  }

  // The status of a launch of one work-item.
  cl_int status_of(cl_kernel kernel, const Owned<cl_mem>& out) const {
    set_arguments(kernel, out);
    Owned<cl_event> event;
    EXPECT_OK(clEnqueueTask(queue, kernel, 0, nullptr, event.out()));
    clWaitForEvents(1, event.address());
    return info<cl_int>(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
  }

  Owned<cl_command_queue> device_queue;
};

TEST_F(Enqueue, CapturesKeepTheValuesThatTheyHad) {
  const Owned kernel = kernel_of(R"(
      char small = -3;
      double16 wide = 0;
      Large large;
      constant int* table = primes + 1;
      for (int turn = 0; turn < 2; ++turn, ++small, out += 5) {
        wide.sf = 7 + turn;
        large.words[999] = 20 + turn;
        ENQUEUE(ONE, ^{ out[0] = small; out[1] = wide.sf; out[2] = table[turn]; });
        ENQUEUE(ONE, ^{ out[3] = large.words[999]; out[4] = wide.sf + shared; });
      })",
                                 "typedef struct { int words[1000]; } Large;"
                                 "constant int primes[] = {2, 3, 5}; global int shared = 100;");
  EXPECT_THAT(run<int>(kernel, {10}), ElementsAre(-3, 7, 3, 20, 107, -2, 8, 5, 21, 108));
}

TEST_F(Enqueue, CapturedPointersMayOverlap) {
  const Owned kernel = kernel_of(R"(
      global int* next = out + 1;
      ENQUEUE(ONE, ^{ for (int i = 0; i < out[100] + 99; ++i) next[i] = out[i] + 1; });)");
  std::vector<int> expected = below(101);
  expected[100] = 0;
  EXPECT_EQ(run<int>(kernel, {101}), expected);
}

TEST_F(Enqueue, RangesHaveOffsetsAndPartialGroups) {
  const Owned kernel = kernel_of(R"(
      size_t sizes[] = {9, 2, 1, 5, 3, 4, 2};
      private const size_t* offset = sizes + 1;
      ENQUEUE(ndrange_2D(offset, sizes + 3, &sizes[5]), ^{
        out[(get_global_id(1) - 1) * 5 + get_global_id(0) - 2] =
            get_work_dim() * 100 + get_local_size(0) * 10 + get_local_size(1);
      });
      ENQUEUE(ndrange_1D(0), ^{ out[0] = -1; });)");
  EXPECT_THAT(run<int>(kernel, {15}), ElementsAre(242, 242, 242, 242, 212, 242, 242, 242, 242, 212,
                                                  241, 241, 241, 241, 211));
}

TEST_F(Enqueue, LocalArgumentsAreApartFromEachOtherAndFromVariables) {
  const Owned kernel = kernel_of(R"(
      ENQUEUE(ndrange_1D(128, 32), ^(local void* bytes, local void* words) {
        mirror(out, (local char*)bytes, (local int*)words);
      }, 33u, 32 * (uint)sizeof(int));)",
                                 R"(
      kernel void mirror(global int* out, local char* bytes, local int* words) {
        local int own[32];
        int id = get_local_id(0);
        bytes[id] = id, words[id] = 100 * id, own[id] = 10000 * id;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_global_id(0)] = bytes[31 - id] + words[31 - id] + own[31 - id];
      })");
  EXPECT_EQ(run<int>(kernel, {128}),
            generate<int>(128, [](int index) { return 10101 * (31 - index % 32); }));
  EXPECT_EQ(info<cl_ulong>(clGetKernelWorkGroupInfo, kernel, device, CL_KERNEL_LOCAL_MEM_SIZE), 0U);
}

// Level by level, its 32,768 leaves would need a hundred times the room.
TEST_F(Enqueue, ARecursionFitsASmallQueue) {
  device_queue.reset();
  device_queue = make_device_queue(by_default, 32 << 10);
  const Owned kernel = kernel_of("split(out, 15);", R"(
      void split(global int* out, int depth) {
        if (depth == 0) atomic_inc(out);
        for (int i = 0; depth > 0 && i < 2; ++i) ENQUEUE(ONE, ^{ split(out, depth - 1); });
      })");
  EXPECT_THAT(run<int>(kernel, {1}), ElementsAre(1 << 15));
  EXPECT_THAT(errors(), IsEmpty());
}

TEST_F(Enqueue, EventsAreUsedAgain) {
  const Owned kernel = kernel_of("step(out);", R"(
      void step(global int* out) {
        if (*out == 60000) return;
        clk_event_t done;
        ENQUEUE(ONE, 0, 0, &done, ^{ ++*out; });
        ENQUEUE(ONE, 1, &done, 0, ^{ step(out); });
        release_event(done);
      })");
  EXPECT_THAT(run<int>(kernel, {1}), ElementsAre(60000));
}

TEST_F(Enqueue, AnEventWaitsForGrandchildrenMarkersAndUsers) {
  const Owned kernel = kernel_of(R"(
      clk_event_t events[2] = {create_user_event(), CLK_NULL_EVENT}, gate = events[0];
      out[1] = is_valid_event(events[0]) * 10 + is_valid_event(events[1]);
      ENQUEUE(ONE, 0, 0, events + 1, ^{
        ENQUEUE(ONE, ^{ ENQUEUE(ONE, ^{ *out = *out * 10 + 1; }); });
      });
      retain_event(gate);
      ENQUEUE(ONE, 1, events + 1, 0, ^{
        *out = *out * 10 + 2;
        set_user_event_status(gate, CL_COMPLETE);
        release_event(gate);
      });
      clk_event_t both;
      enqueue_marker(get_default_queue(), 2, events, &both);
      release_event(events[0]), release_event(events[1]);
      ENQUEUE(ONE, 1, &both, 0, ^{ *out = *out * 10 + 3; });
      release_event(both);)");
  EXPECT_THAT(run<int>(kernel, {2}), ElementsAre(123, 10));
}

TEST_F(Enqueue, AFailedEventSkipsWhatWaitsAndFailsTheParent) {
  const Owned kernel = kernel_of(R"(
      clk_event_t gate = create_user_event(), first;
      ENQUEUE(ONE, 1, &gate, &first, ^{ out[0] = 1; });
      ENQUEUE(ONE, 1, &first, 0, ^{ out[1] = 1; });
      ENQUEUE(ONE, ^{ out[2] = 1; set_user_event_status(gate, -7); });)");
  const Owned out = upload(std::vector<int>(3));
  EXPECT_LT(status_of(kernel, out), 0);
  EXPECT_THAT(download<int>(out), ElementsAre(0, 0, 1));
  EXPECT_THAT(errors(), Contains(HasSubstr("has status -7")));
}

TEST_F(Enqueue, AUserEventThatNobodySetsFailsAndDoesNotHang) {
  const Owned kernel =
      kernel_of("clk_event_t gate = create_user_event(); ENQUEUE(ONE, 1, &gate, 0, ^{});");
  EXPECT_EQ(status_of(kernel, make_buffer(4)), CL_OUT_OF_RESOURCES);
  EXPECT_THAT(errors(), Contains(HasSubstr("a user event whose status no kernel has set")));
}

TEST_F(Enqueue, AFailureIsPrintedOnlyIfTheContextHasNoCallback) {
  const auto printed = [&] {
    const Owned kernel =
        kernel_of("clk_event_t gate = create_user_event(); ENQUEUE(ONE, 1, &gate, 0, ^{});");
    testing::internal::CaptureStderr();
    EXPECT_EQ(status_of(kernel, make_buffer(4)), CL_OUT_OF_RESOURCES);
    return testing::internal::GetCapturedStderr();
  };
  EXPECT_THAT(printed(), IsEmpty());

  const Owned with_callback =
      std::exchange(context, create(clCreateContext, nullptr, 1U, &device, nullptr, nullptr));
  queue = make_queue();
  device_queue = make_device_queue(by_default);
  EXPECT_THAT(printed(), HasSubstr("a user event whose status no kernel has set"));
}

TEST_F(Enqueue, AFullQueueRefusesAndRunsTheRest) {
  device_queue.reset();
  device_queue = make_device_queue(by_default, 16 << 10);
  for (const auto& [options, code] : {std::pair("", -101), std::pair("-g", -161)}) {
    const Owned kernel = kernel_of(
        "out += get_global_id(0); int code = ENQUEUE(ONE, ^{ *out = 1; }); if (code) *out = code;",
        "", options);
    const std::vector<int> results = run<int>(kernel, {1000, {1000}});
    EXPECT_THAT(results, Each(testing::AnyOf(1, code)));
    EXPECT_THAT(std::ranges::count(results, 1), testing::AllOf(testing::Gt(100), testing::Lt(200)));
  }
  EXPECT_THAT(errors(), Contains(HasSubstr("CLK_DEVICE_QUEUE_FULL")));
}

TEST_F(Enqueue, EachBadCallHasItsCode) {
  const Owned kernel = kernel_of(R"(
      global int* mark = out++;
      void (^block)(void) = ^{ *mark = 1; };
      void (^with_local)(local void*) = ^(local void* bytes) { *mark = 1; };
      clk_event_t none = CLK_NULL_EVENT, result = none;
      queue_t nowhere = CLK_NULL_QUEUE;
      *out++ = enqueue_kernel(nowhere, CLK_ENQUEUE_FLAGS_NO_WAIT, ONE, block);
      *out++ = ENQUEUE(ndrange_1D(1 << 20, 2 * get_kernel_work_group_size(block)), block);
      *out++ = ENQUEUE(ndrange_1D(10, 4), block);
      *out++ = ENQUEUE(ndrange_1D(-1, 4, 1), block);
      *out++ = ENQUEUE(ONE, 1, &none, &result, block);
      *out++ = ENQUEUE(ONE, 1, 0, 0, block);
      *out++ = enqueue_marker(get_default_queue(), 0, 0, &result);
      *out++ = ENQUEUE(ONE, with_local, 0u);
      *out++ = ENQUEUE(ONE, with_local, 1u << 31);
      retain_event(none), release_event(none), set_user_event_status(none, CL_COMPLETE);
      *out++ = is_valid_event(result);)",
                                 "", "-g -cl-uniform-work-group-size");
  EXPECT_THAT(run<int>(kernel, {11}),
              ElementsAre(0, -102, -160, -160, -160, -57, -57, -57, -51, -5, 0));
}

TEST_F(Enqueue, QueriesAgreeWithTheLaunch) {
  const Owned kernel = kernel_of(R"(
      void (^block)(void) = ^{
        if (get_global_id(0) == 0) out[0] = get_max_sub_group_size(), out[1] = get_num_sub_groups();
      };
      ndrange_t range = ndrange_1D(100, 50);
      out[2] = get_kernel_max_sub_group_size_for_ndrange(range, block);
      out[3] = get_kernel_sub_group_count_for_ndrange(range, block);
      ENQUEUE(range, block);
      void (^widest)(void) = ^{ atomic_inc(out + 4); };
      out[5] = get_kernel_work_group_size(widest);
      out[6] = out[5] % get_kernel_preferred_work_group_size_multiple(widest);
      ENQUEUE(ndrange_1D(out[5], out[5]), widest);)");
  const std::vector<int> out = run<int>(kernel, {7});
  EXPECT_THAT(out, ElementsAre(out[2], out[3], testing::Gt(0), testing::Gt(0), out[5],
                               testing::Ge(256), 0));
}

TEST_F(Enqueue, TheTimeOfChildrenLiesBetweenEndAndComplete) {
  queue = make_queue(CL_QUEUE_PROFILING_ENABLE);
  const Owned kernel = kernel_of(R"(
      clk_event_t child;
      ENQUEUE(ONE, 0, 0, &child, ^{ ENQUEUE(ndrange_1D(1 << 16), ^{ atomic_inc(out + 4); }); });
      capture_event_profiling_info(child, CLK_PROFILING_COMMAND_EXEC_TIME, out);
      release_event(child);)");
  const Owned out = upload(std::vector<cl_ulong>(3));
  set_arguments(kernel, out);
  Owned<cl_event> event;
  ASSERT_OK(clEnqueueTask(queue, kernel, 0, nullptr, event.out()));
  const std::vector<cl_ulong> times = download<cl_ulong>(out);
  const auto time = [&](cl_profiling_info name) {
    return info<cl_ulong>(clGetEventProfilingInfo, event, name);
  };
  EXPECT_EQ(times[2], 1U << 16);
  EXPECT_GT(times[1], times[0]);
  EXPECT_GE(time(CL_PROFILING_COMMAND_COMPLETE), time(CL_PROFILING_COMMAND_END) + times[1]);
}

TEST_F(Enqueue, ChildrenUsePipesAndPrint) {
  const Owned kernel = build_kernel(prelude + std::string(R"(
      kernel void k(global int* out, read_only pipe int from, write_only pipe int to) {
        clk_event_t written;
        ENQUEUE(ndrange_1D(50), 0, 0, &written, ^{ int id = get_global_id(0); write_pipe(to, &id); });
        ENQUEUE(ndrange_1D(50), 1, &written, 0, ^{
          read_pipe(from, out + get_global_id(0));
          if (get_global_id(0) == 7) printf("child %d\n", 7);
        });
      })"),
                                    version_3);
  const Owned pipe = make_pipe(4, 50);
  testing::internal::CaptureStdout();
  const std::vector<int> read = run<int>(kernel, {50}, pipe, pipe);
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "child 7\n");
  EXPECT_EQ(sorted(read), below(50));
}

}  // namespace
}  // namespace trefoil::test
