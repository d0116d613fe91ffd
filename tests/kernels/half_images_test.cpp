#include <array>

#include "kernel_test.h"

namespace trefoil::test {
namespace {

using HalfImages = KernelTest;

TEST_F(HalfImages, AreReadAndWritten) {
  REQUIRE_FEATURE("__opencl_c_images");
  REQUIRE_FEATURE("cl_khr_fp16");
  const auto kernel = build_kernel(R"(
    #pragma OPENCL EXTENSION cl_khr_fp16 : enable
    kernel void k(global float4* out, read_only image2d_t from, write_only image2d_t to) {
      out[0] = convert_float4(read_imageh(from, (int2)0));
      const sampler_t nearest = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
      out[1] = convert_float4(read_imageh(from, nearest, (float2)3.5f));
      write_imageh(to, (int2)0, read_imageh(from, (int2)0) * 2.0h);
    })");
  const cl_image_format format{CL_RGBA, CL_FLOAT};
  const cl_image_desc size{CL_MEM_OBJECT_IMAGE2D, 1, 1};
  std::array pixel{1.5F, -2.0F, 0.25F, 100.0F};
  const auto from = create(clCreateImage, context, CL_MEM_COPY_HOST_PTR, &format, &size, &pixel);
  const auto to = create(clCreateImage, context, 0, &format, &size, nullptr);
  EXPECT_THAT(run<float>(kernel, {8}, from, to),
              ElementsAre(1.5, -2, 0.25, 100, 1.5, -2, 0.25, 100));

  const std::array<size_t, 3> origin{}, region{1, 1, 1};
  ASSERT_EQ(clEnqueueReadImage(queue, to, CL_TRUE, origin.data(), region.data(), 0, 0, &pixel, 0,
                               nullptr, nullptr),
            CL_SUCCESS);
  EXPECT_THAT(pixel, ElementsAre(3, -4, 0.5, 200));
}

}  // namespace
}  // namespace trefoil::test
