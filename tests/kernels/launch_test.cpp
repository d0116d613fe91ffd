#include <CL/cl_ext.h>

#include <array>
#include <thread>

#include "kernels/kernel_test.h"

namespace trefoil::test {
namespace {

using Launch = KernelTest;

// The last work-item writes all that it knows of each dimension.
constexpr std::string_view last_item = R"(
    kernel void k(global ulong* out) {
      for (uint d = 0; d < 3; ++d) {
        if (get_global_id(d) != get_global_offset(d) + get_global_size(d) - 1) return;
      }
      for (uint d = 0; d < get_work_dim(); ++d) {
        *out++ = get_global_id(d); *out++ = get_group_id(d); *out++ = get_num_groups(d);
        *out++ = get_local_id(d); *out++ = get_local_size(d);
      }
    })";

TEST_F(Launch, WorkItemFunctionsFollowTheRange) {
  const auto kernel = build_kernel(last_item);
  EXPECT_THAT(run<cl_ulong>(kernel, {10, {12, 6}, {4, 3}}),
              ElementsAre(11, 2, 3, 3, 4, 5, 1, 2, 2, 3));
  EXPECT_THAT(run<cl_ulong>(kernel, {15, {4, 2, 9}, {2, 2, 3}, {1, 1UL << 40, 7}}),
              ElementsAre(4, 1, 2, 1, 2, (1UL << 40) + 1, 0, 1, 1, 2, 15, 2, 3, 2, 3));
}

TEST_F(Launch, MoreGroupsThanADriverTakesAtOnce) {
  const auto kernel = build_kernel(last_item);
  EXPECT_THAT(run<cl_ulong>(kernel, {10, {1, 140000}, {1, 2}}),
              ElementsAre(0, 0, 1, 0, 1, 139999, 69999, 70000, 1, 2));
}

TEST_F(Launch, ARangeAndABufferMayPass32Bits) {
  constexpr size_t size = (size_t{1} << 32) + 4096;
  if (device_info<cl_ulong>(CL_DEVICE_MAX_MEM_ALLOC_SIZE) < size) {
    GTEST_SKIP() << "the device has no buffer that large";
  }
  const auto kernel = build_kernel(R"(
      kernel void k(global uchar* large, ulong last) {
        if (get_global_id(0) == last) large[get_global_id(0)] = 40 + (get_global_size(0) >> 32);
      })");
  const auto large = make_buffer(size);
  set_arguments(kernel, large, cl_ulong{size - 1});
  launch(kernel, {size});
  cl_uchar last = 0;
  ASSERT_OK(clEnqueueReadBuffer(queue, large, CL_TRUE, size - 1, 1, &last, 0, nullptr, nullptr));
  EXPECT_EQ(last, 41);
}

TEST_F(Launch, DimensionsPastTheThirdHaveOneWorkItem) {
  const auto kernel = build_kernel(R"(
      kernel void k(global int* out, uint d) {
        out[0] = get_global_id(d); out[1] = get_global_size(d); out[2] = get_local_size(3);
      })");
  EXPECT_THAT(run<int>(kernel, {3, {1}, {}, {5}}, 4), ElementsAre(0, 1, 1));
}

TEST_F(Launch, EveryWorkItemRunsOnceWhateverGroupSizeIsChosen) {
  const auto kernel = build_kernel(R"(
      kernel void k(global int* out) {
        out[(get_global_id(2) * get_global_size(1) + get_global_id(1)) * get_global_size(0) +
            get_global_id(0)] += 1;
      })");
  for (const std::vector<size_t>& size :
       {std::vector<size_t>{1009, 1, 1}, {1000, 3, 1}, {3, 5, 7}, {256, 64, 2}}) {
    EXPECT_THAT(run<int>(kernel, {size[0] * size[1] * size[2], size}), Each(1));
  }
}

TEST_F(Launch, TheSuggestedGroupSizeIsTheOneUsedAndFillsVectors) {
  const auto suggest = reinterpret_cast<clGetKernelSuggestedLocalWorkSizeKHR_fn>(
      clGetExtensionFunctionAddressForPlatform(platform, "clGetKernelSuggestedLocalWorkSizeKHR"));
  const auto kernel = build_kernel(last_item);
  const std::vector<size_t> global{1920, 40};
  const auto used = run<cl_ulong>(kernel, {10, global});
  const auto out = make_buffer(80);
  set_arguments(kernel, out);
  std::array<size_t, 2> local{};
  ASSERT_OK(suggest(queue, kernel, 2, nullptr, global.data(), local.data()));
  EXPECT_THAT(local, ElementsAre(used[4], used[9]));
  EXPECT_EQ(local[0] % 16, 0U);
  EXPECT_EQ(suggest(queue, kernel, 2, nullptr, nullptr, local.data()), CL_INVALID_GLOBAL_WORK_SIZE);
}

TEST_F(Launch, ARequiredGroupSizeIsUsedAndEnforced) {
  const auto kernel = build_kernel(R"(
      __attribute__((reqd_work_group_size(3, 2, 1)))
      kernel void k(global int* out) { *out = get_local_size(0) * 10 + get_local_size(1); })");
  EXPECT_THAT(run<int>(kernel, {1, {6, 4}}), ElementsAre(32));
  const auto out = make_buffer(4);
  set_arguments(kernel, out);
  EXPECT_EQ(launch_code(kernel, {6, 4}, {6, 1}), CL_INVALID_WORK_GROUP_SIZE);
  EXPECT_THAT(errors().back(), HasSubstr("3x2x1"));
}

TEST_F(Launch, BadRangesAreRefused) {
  const auto kernel = build_kernel("kernel void k() {}");
  const auto most = device_info<size_t>(CL_DEVICE_MAX_WORK_GROUP_SIZE);
  EXPECT_EQ(launch_code(kernel, {}), CL_INVALID_WORK_DIMENSION);
  EXPECT_EQ(launch_code(kernel, {1, 1, 1, 1}), CL_INVALID_WORK_DIMENSION);
  EXPECT_EQ(launch_code(kernel, {10}, {3}), CL_INVALID_WORK_GROUP_SIZE);
  EXPECT_EQ(launch_code(kernel, {10}, {0}), CL_INVALID_WORK_GROUP_SIZE);
  EXPECT_EQ(launch_code(kernel, {most, 2}, {most, 2}), CL_INVALID_WORK_GROUP_SIZE);
  EXPECT_EQ(launch_code(kernel, {1UL << 32}, {1UL << 32}), CL_INVALID_WORK_ITEM_SIZE);
  const size_t huge = SIZE_MAX;
  EXPECT_EQ(clEnqueueNDRangeKernel(queue, kernel, 1, &huge, &huge, nullptr, 0, nullptr, nullptr),
            CL_INVALID_GLOBAL_OFFSET);
  EXPECT_EQ(launch_code(nullptr, {1}), CL_INVALID_KERNEL);
}

TEST_F(Launch, AnEmptyRangeDoesNothing) {
  const auto kernel = build_kernel("kernel void k(global int* out) { *out = 1; }");
  EXPECT_THAT(run<int>(kernel, {1, {4, 0}}), ElementsAre(0));
}

TEST_F(Launch, ThreadsShareAKernelThatIsNotYetCompiled) {
  const auto kernel = build_kernel("kernel void k(global int* out) { atomic_inc(out); }");
  std::vector<Owned<cl_mem>> counters;
  std::vector<std::jthread> threads;
  for (int i = 0; i < 4; ++i) {
    set_arguments(kernel, counters.emplace_back(upload<int>({0})));
    threads.emplace_back([own = make_queue(), clone = create(clCloneKernel, kernel)] {
      const size_t count = 64;
      EXPECT_OK(
          clEnqueueNDRangeKernel(own, clone, 1, nullptr, &count, nullptr, 0, nullptr, nullptr));
      EXPECT_OK(clFinish(own));
    });
  }
  threads.clear();
  for (const auto& counter : counters) EXPECT_THAT(download<int>(counter), ElementsAre(64));
}

TEST_F(Launch, ANativeKernelGetsACopyOfItsArgumentsWithBuffersAsPointers) {
  struct Block {
    int* out;
    int value;
  } block{nullptr, 9};
  const auto out = upload<int>({0});
  const auto enqueue = [&](const void* place) {
    return clEnqueueNativeKernel(
        queue,
        [](void* data) { *static_cast<Block*>(data)->out = static_cast<Block*>(data)->value; },
        &block, sizeof block, 1, out.address(), &place, 0, nullptr, nullptr);
  };
  if (!(device_info<cl_bitfield>(CL_DEVICE_EXECUTION_CAPABILITIES) & CL_EXEC_NATIVE_KERNEL)) {
    EXPECT_EQ(enqueue(&block.out), CL_INVALID_OPERATION);
    return;
  }
  EXPECT_EQ(enqueue(&block + 1), CL_INVALID_VALUE);
  ASSERT_OK(enqueue(&block.out));
  block.value = 0;
  EXPECT_THAT(download<int>(out), ElementsAre(9));
}

using Queries = KernelTest;

TEST_F(Queries, KernelsAreMadeByNameOrAllAtOnce) {
  const auto program = build("kernel void a(int x) {} void helper() {} kernel void b() {}");
  EXPECT_EQ(creation_code(clCreateKernel, program, "helper"), CL_INVALID_KERNEL_NAME);
  EXPECT_EQ(creation_code(clCreateKernel, program, nullptr), CL_INVALID_VALUE);
  EXPECT_EQ(creation_code(clCreateKernel, make_program("kernel void a() {}"), "a"),
            CL_INVALID_PROGRAM_EXECUTABLE);

  std::array<cl_kernel, 2> handles{};
  EXPECT_EQ(clCreateKernelsInProgram(program, 1, handles.data(), nullptr), CL_INVALID_VALUE);
  ASSERT_OK(clCreateKernelsInProgram(program, 2, handles.data(), nullptr));
  const Owned a(handles[0]);
  const Owned b(handles[1]);
  EXPECT_EQ(info<std::string>(clGetKernelInfo, b, CL_KERNEL_FUNCTION_NAME), "b");
  EXPECT_EQ(info<cl_uint>(clGetKernelInfo, a, CL_KERNEL_NUM_ARGS), 1U);
  EXPECT_EQ(info<cl_program>(clGetKernelInfo, a, CL_KERNEL_PROGRAM), program.get());
}

TEST_F(Queries, ArgumentInformationNeedsItsOption) {
  constexpr std::string_view source = "kernel void k(local const float4* restrict tile) {}";
  EXPECT_EQ(clGetKernelArgInfo(build_kernel(source), 0, CL_KERNEL_ARG_NAME, 0, nullptr, nullptr),
            CL_KERNEL_ARG_INFO_NOT_AVAILABLE);
  const auto kernel = build_kernel(source, "-cl-kernel-arg-info");
  EXPECT_EQ(info<std::string>(clGetKernelArgInfo, kernel, 0, CL_KERNEL_ARG_NAME), "tile");
  EXPECT_EQ(info<std::string>(clGetKernelArgInfo, kernel, 0, CL_KERNEL_ARG_TYPE_NAME), "float4*");
  EXPECT_EQ(info<cl_uint>(clGetKernelArgInfo, kernel, 0, CL_KERNEL_ARG_ADDRESS_QUALIFIER),
            cl_uint{CL_KERNEL_ARG_ADDRESS_LOCAL});
  EXPECT_EQ(info<cl_bitfield>(clGetKernelArgInfo, kernel, 0, CL_KERNEL_ARG_TYPE_QUALIFIER),
            cl_bitfield{CL_KERNEL_ARG_TYPE_CONST | CL_KERNEL_ARG_TYPE_RESTRICT});
}

TEST_F(Queries, LocalMemoryCountsVariablesAndTheArgumentsSetSoFar) {
  const auto kernel = build_kernel(R"(
      kernel void k(local int* more) { local int own[32]; own[more[0]] = 1; more[1] = own[more[2]]; })");
  const auto size = [&] {
    return info<cl_ulong>(clGetKernelWorkGroupInfo, kernel, device, CL_KERNEL_LOCAL_MEM_SIZE);
  };
  EXPECT_EQ(size(), 128U);
  set_arguments(kernel, LocalBytes{64});
  EXPECT_EQ(size(), 192U);
  const auto most =
      info<size_t>(clGetKernelWorkGroupInfo, kernel, nullptr, CL_KERNEL_WORK_GROUP_SIZE);
  EXPECT_GE(most, 256U);
  EXPECT_LE(most, device_info<size_t>(CL_DEVICE_MAX_WORK_GROUP_SIZE));
}

}  // namespace
}  // namespace trefoil::test
