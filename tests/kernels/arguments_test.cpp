#include <array>
#include <atomic>

#include "kernels/kernel_test.h"

namespace trefoil::test {
namespace {

using Arguments = KernelTest;

TEST_F(Arguments, ScalarsAndVectorsOfEverySize) {
  const auto kernel = build_kernel(R"(
      kernel void k(global long* out, char a, long b, short c, int3 d, uchar2 e, long16 f) {
        out[0] = a; out[1] = b; out[2] = c; out[3] = d.z; out[4] = e.y; out[5] = f.sf;
      })");
  cl_long16 wide{};
  wide.s[15] = -(1L << 40);
  EXPECT_THAT(run<cl_long>(kernel, {6}, cl_char{-3}, cl_long{1L << 50}, cl_short{-700},
                           cl_int3{{1, 2, 3}}, cl_uchar2{{9, 200}}, wide),
              ElementsAre(-3, 1L << 50, -700, 3, 200, -(1L << 40)));
}

TEST_F(Arguments, StructsArePaddedOrPackedAsOnTheHost) {
  struct Padded {
    cl_char tag;
    std::array<cl_long, 3> values;
  };
  struct [[gnu::packed]] Packed {
    cl_char tag;
    cl_int value;
  };
  const auto kernel = build_kernel(R"(
      typedef struct { char tag; long values[3]; } Padded;
      typedef struct __attribute__((packed)) { char tag; int value; } Packed;
      kernel void k(global long* out, Packed q, Padded p) {
        size_t i = get_global_id(0);
        p.values[i] += p.tag;
        out[i] = p.values[0] + p.values[1] + p.values[2] + p.values[i] + q.tag * q.value;
      })");
  EXPECT_THAT(run<cl_long>(kernel, {3, {3}}, Packed{2, 500000}, Padded{1, {10, 20, 30}}),
              ElementsAre(1000072, 1000082, 1000092));
}

TEST_F(Arguments, LocalArgumentsAndVariablesDoNotOverlap) {
  const auto kernel = build_kernel(R"(
      kernel void k(global int* out, local char* bytes, local int4* vectors) {
        local short own[5];
        int i = get_local_id(0);
        own[i] = 100 * i; bytes[i] = i; vectors[i] = 1000 * i;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[i] = own[4 - i] + bytes[4 - i] + vectors[4 - i].w + (size_t)vectors % 16;
      })");
  EXPECT_THAT(run<int>(kernel, {5, {5}, {5}}, LocalBytes{5}, LocalBytes{80}),
              ElementsAre(4404, 3303, 2202, 1101, 0));
}

TEST_F(Arguments, ConstantAndNullBuffers) {
  const auto kernel = build_kernel(R"(
      kernel void k(global int* out, constant int* table, global int* absent, local int* first) {
        out[0] = table[1]; out[1] = absent == 0; out[2] = first == 0;
      })");
  EXPECT_THAT(run<int>(kernel, {3}, upload<int>({4, 5}), cl_mem{}, LocalBytes{4}),
              ElementsAre(5, 1, 0));
  EXPECT_OK(clSetKernelArg(kernel, 2, sizeof(cl_mem), nullptr));
}

TEST_F(Arguments, ImagesAndSamplersKeepTheirSlots) {
  REQUIRE_FEATURE("__opencl_c_images");
  const auto kernel = build_kernel(R"(
      constant sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
      int red(read_only image2d_t image, sampler_t sampler, int x) {
        return read_imagei(image, sampler, (int2)(x, 0)).x;
      }
      kernel void k(global int* out, read_only image2d_t unused, write_only image2d_t to,
                    sampler_t border, read_only image2d_t from) {
        out[0] = red(from, edge, 5); out[1] = red(from, border, 5);
        out[2] = get_image_width(from); out[3] = get_image_channel_order(from);
        out[4] = get_image_channel_data_type(to);
        write_imageui(to, (int2)(1, 0), (uint4)(7));
      })");
  const auto image = [&](cl_channel_type type, std::array<int, 8> pixels) {
    const cl_image_format format{CL_RGBA, type};
    const cl_image_desc size{CL_MEM_OBJECT_IMAGE2D, 2, 1};
    return create(clCreateImage, context, CL_MEM_COPY_HOST_PTR, &format, &size, pixels.data());
  };
  const auto written = image(CL_UNSIGNED_INT32, {});
  const auto border =
      create(clCreateSampler, context, CL_FALSE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST);
  EXPECT_THAT(run<int>(kernel, {5}, image(CL_SIGNED_INT32, {}), written, border,
                       image(CL_SIGNED_INT32, {1, 2, 3, 4, 5, 6, 7, 8})),
              ElementsAre(5, 0, 2, CL_RGBA, CL_UNSIGNED_INT32));

  std::array<int, 4> pixel{};
  const std::array<size_t, 3> origin{1, 0, 0};
  const std::array<size_t, 3> region{1, 1, 1};
  ASSERT_OK(clEnqueueReadImage(queue, written, CL_TRUE, origin.data(), region.data(), 0, 0,
                               pixel.data(), 0, nullptr, nullptr));
  EXPECT_THAT(pixel, Each(7));
  EXPECT_EQ(clSetKernelArg(kernel, 1, sizeof(cl_mem), make_buffer(4).address()),
            CL_INVALID_MEM_OBJECT);
  EXPECT_EQ(clSetKernelArg(kernel, 1, sizeof(cl_mem), nullptr), CL_INVALID_MEM_OBJECT);
  EXPECT_EQ(clSetKernelArg(kernel, 3, sizeof(cl_mem), written.address()), CL_INVALID_SAMPLER);
}

TEST_F(Arguments, BadOnesAreRefusedAndChangeNothing) {
  const auto kernel =
      build_kernel("kernel void k(global int* out, int a, local int* b) { *out = a; }");
  const auto out = upload<int>({0});
  const int value = 6;
  EXPECT_EQ(launch_code(kernel, {1}), CL_INVALID_KERNEL_ARGS);
  set_arguments(kernel, out, value, LocalBytes{4});

  EXPECT_EQ(clSetKernelArg(kernel, 3, 4, &value), CL_INVALID_ARG_INDEX);
  EXPECT_EQ(clSetKernelArg(kernel, 1, 2, &value), CL_INVALID_ARG_SIZE);
  EXPECT_EQ(clSetKernelArg(kernel, 1, 4, nullptr), CL_INVALID_ARG_VALUE);
  EXPECT_EQ(clSetKernelArg(kernel, 2, 4, &value), CL_INVALID_ARG_VALUE);
  EXPECT_EQ(clSetKernelArg(kernel, 0, 4, &value), CL_INVALID_ARG_SIZE);
  EXPECT_EQ(clSetKernelArg(kernel, 0, sizeof(cl_mem), queue.address()), CL_INVALID_MEM_OBJECT);
  launch(kernel, {1});
  EXPECT_THAT(download<int>(out), ElementsAre(6));
}

TEST_F(Arguments, TooMuchLocalMemoryIsRefusedWithBothSizes) {
  const auto kernel = build_kernel("kernel void k(local int* a, local int* b) {}");
  const auto available = device_info<cl_ulong>(CL_DEVICE_LOCAL_MEM_SIZE);
  set_arguments(kernel, LocalBytes{available}, LocalBytes{4});
  EXPECT_EQ(launch_code(kernel, {1}), CL_OUT_OF_RESOURCES);
  EXPECT_THAT(errors().back(), HasSubstr(std::to_string(available + 4)));
  set_arguments(kernel, LocalBytes{SIZE_MAX}, LocalBytes{SIZE_MAX});
  EXPECT_EQ(launch_code(kernel, {1}), CL_OUT_OF_RESOURCES);
}

TEST_F(Arguments, AKernelDoesNotKeepItsBuffersAlive) {
  const auto kernel = build_kernel("kernel void k(global int* out) { *out = 1; }");
  auto buffer = make_buffer(4);
  std::atomic<bool> freed = false;
  ASSERT_OK(clSetMemObjectDestructorCallback(
      buffer, [](cl_mem, void* flag) { *static_cast<std::atomic<bool>*>(flag) = true; }, &freed));
  set_arguments(kernel, buffer);
  buffer.reset();
  EXPECT_TRUE(freed);
  EXPECT_EQ(launch_code(kernel, {1}), CL_INVALID_KERNEL_ARGS);
}

TEST_F(Arguments, ALaunchKeepsWhatItWasEnqueuedWith) {
  auto kernel =
      build_kernel("kernel void k(global int* out, global int* in, int a) { *out = *in + a; }");
  const auto out = upload<int>({0});
  const auto gate = create(clCreateUserEvent, context);
  {
    const auto in = upload<int>({40});
    set_arguments(kernel, out, in, 2);
    ASSERT_OK(clEnqueueTask(queue, kernel, 1, gate.address(), nullptr));
  }
  set_arguments(kernel, out, out, 100);
  kernel.reset();
  ASSERT_OK(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT_THAT(download<int>(out), ElementsAre(42));
}

TEST_F(Arguments, ACloneStartsWithTheSameOnesAndThenGoesItsOwnWay) {
  const auto kernel = build_kernel("kernel void k(global int* out, int i) { out[i] = i + 1; }");
  const auto out = upload<int>({0, 0});
  set_arguments(kernel, out, 0);
  const auto clone = create(clCloneKernel, kernel);
  set_arguments(kernel, out, 1);
  launch(clone, {1});
  EXPECT_THAT(download<int>(out), ElementsAre(1, 0));
}

TEST_F(Arguments, SharedVirtualPointersMayPointAnywhere) {
  if (!(device_info<cl_bitfield>(CL_DEVICE_SVM_CAPABILITIES) & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM)) {
    GTEST_SKIP() << "the device does not reach all memory";
  }
  const auto kernel = build_kernel("kernel void k(global int* p, int a) { p[1] = p[0] + a; }");
  std::array<int, 3> values{0, 5, 0};
  const int two = 2;
  ASSERT_OK(clSetKernelArgSVMPointer(kernel, 0, &values[1]));
  EXPECT_EQ(clSetKernelArgSVMPointer(kernel, 1, values.data()), CL_INVALID_ARG_VALUE);
  ASSERT_OK(clSetKernelArg(kernel, 1, sizeof two, &two));
  EXPECT_EQ(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, 3, &two), CL_INVALID_VALUE);
  launch(kernel, {1});
  ASSERT_OK(clFinish(queue));
  EXPECT_THAT(values, ElementsAre(0, 5, 7));
}

TEST_F(Arguments, APointerMayWalkDownPastTheStartOfAnArray) {
  const auto kernel = build_kernel(R"(
      kernel void k(global int* out, local int* shared, int n) {
        int own[64];
        for (int i = 0; i < n; ++i) own[i] = shared[i] = i;
        int* p = own + n - 1;
        for (; p >= own; --p) out[0] += *p;
        out[1] = p - own;
        for (local int* q = shared + n - 1; !(q < shared); --q) out[2] += *q;
      })");
  EXPECT_THAT(run<int>(kernel, {3}, LocalBytes{256}, 5), ElementsAre(10, -1, 10));
}

}  // namespace
}  // namespace trefoil::test
