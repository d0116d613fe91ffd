#include <cstring>

#include "memory/image_test.h"

namespace trefoil::test {
namespace {

using Images = ImageTest;

TEST_F(Images, CreationIsChecked) {
  Bytes host(256);
  const auto code = [&](cl_image_desc description, cl_image_format format = rgba8,
                        void* pointer = nullptr) {
    return creation_code(clCreateImage, context, pointer ? CL_MEM_COPY_HOST_PTR : 0, &format,
                         &description, pointer);
  };
  EXPECT_EQ(code(plane(0, 4)), CL_INVALID_IMAGE_DESCRIPTOR);
  EXPECT_EQ(code(plane(4, 4, 16)), CL_INVALID_IMAGE_DESCRIPTOR);
  EXPECT_EQ(code(plane(4, 4, 12), rgba8, host.data()), CL_INVALID_IMAGE_DESCRIPTOR);
  EXPECT_EQ(code(plane(4, 4, 18), rgba8, host.data()), CL_INVALID_IMAGE_DESCRIPTOR);
  EXPECT_EQ(code({CL_MEM_OBJECT_BUFFER, 4}), CL_INVALID_IMAGE_DESCRIPTOR);
  EXPECT_EQ(code({CL_MEM_OBJECT_IMAGE1D_BUFFER, 4}), CL_INVALID_IMAGE_DESCRIPTOR);
  EXPECT_EQ(code(plane(SIZE_MAX, SIZE_MAX)), CL_INVALID_IMAGE_SIZE);
  EXPECT_EQ(code(plane(4, 4), {CL_RGBA, 0}), CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
  EXPECT_EQ(code(plane(4, 4), {CL_RGB, CL_UNORM_SHORT_555}), CL_IMAGE_FORMAT_NOT_SUPPORTED);
  EXPECT_EQ(creation_code(clCreateImage2D, context, 0, &rgba8, 0, 4, 0, nullptr),
            CL_INVALID_IMAGE_SIZE);
}

TEST_F(Images, DescribeThemselves) {
  const auto image = make_image({CL_MEM_OBJECT_IMAGE1D_ARRAY, 7, 99, 99, 3});
  const auto size = [&](cl_image_info name) { return info<size_t>(clGetImageInfo, image, name); };
  EXPECT_EQ(size(CL_IMAGE_WIDTH), 7U);
  EXPECT_EQ(size(CL_IMAGE_HEIGHT), 0U);
  EXPECT_EQ(size(CL_IMAGE_DEPTH), 0U);
  EXPECT_EQ(size(CL_IMAGE_ARRAY_SIZE), 3U);
  EXPECT_EQ(size(CL_IMAGE_SLICE_PITCH), 28U);
  EXPECT_EQ(clGetImageInfo(make_buffer(4), CL_IMAGE_WIDTH, 0, nullptr, nullptr),
            CL_INVALID_MEM_OBJECT);
}

TEST_F(Images, HaveTheRequiredFormats) {
  const auto list = formats(CL_MEM_READ_WRITE, CL_MEM_OBJECT_IMAGE2D);
  const auto has = [&](cl_channel_order order, cl_channel_type type) {
    return std::ranges::any_of(list, [&](const cl_image_format& format) {
      return format.image_channel_order == order && format.image_channel_data_type == type;
    });
  };
  for (const cl_channel_type type :
       {CL_UNORM_INT8, CL_UNORM_INT16, CL_SIGNED_INT8, CL_SIGNED_INT16, CL_SIGNED_INT32,
        CL_UNSIGNED_INT8, CL_UNSIGNED_INT16, CL_UNSIGNED_INT32, CL_HALF_FLOAT, CL_FLOAT}) {
    EXPECT_TRUE(has(CL_RGBA, type)) << type;
  }
  EXPECT_TRUE(has(CL_BGRA, CL_UNORM_INT8));
}

TEST_F(Images, OfEveryFormatKeepTheirBits) {
  const Bytes host = noise(size_t{6} * 3 * 16);
  for (const cl_image_format& format : formats(CL_MEM_READ_ONLY, CL_MEM_OBJECT_IMAGE2D)) {
    const auto image =
        make_image(plane(6, 3), format, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, host.data());
    const Bytes read = pixels(image, {6, 3, 1});
    EXPECT_EQ(read, noise(read.size()))
        << format.image_channel_order << " " << format.image_channel_data_type;
  }
}

TEST_F(Images, FillConvertsTheColour) {
  const auto filled = [&](cl_image_format format, std::array<float, 4> color) {
    const auto image = make_image(plane(1, 1), format, CL_MEM_READ_ONLY);
    const Triple origin{};
    const Triple one{1, 1, 1};
    check(clEnqueueFillImage(queue, image, &color, origin.data(), one.data(), 0, nullptr, nullptr));
    return pixels(image, one);
  };
  EXPECT_EQ(filled({CL_BGRA, CL_UNORM_INT8}, {2, 0.5, -1, 0.2}), (Bytes{0, 128, 255, 51}));
  EXPECT_EQ(filled({CL_R, CL_HALF_FLOAT}, {1.5}), (Bytes{0x00, 0x3e}));
}

TEST_F(Images, OfOneValueAreWrittenFromTheFirstChannel) {
  const auto kernel = build_kernel(R"(
      kernel void k(write_only image2d_t image) {
        write_imagef(image, (int2)(0), (float4)(1, 2, 3, 4));
      })");
  for (const cl_image_format& format : formats(CL_MEM_WRITE_ONLY, CL_MEM_OBJECT_IMAGE2D)) {
    const cl_channel_order order = format.image_channel_order;
    if (format.image_channel_data_type != CL_FLOAT) continue;
    if (order != CL_R && order != CL_LUMINANCE && order != CL_INTENSITY) continue;
    const auto image = make_image(plane(1, 1), format, CL_MEM_WRITE_ONLY);
    set_arguments(kernel, image);
    launch(kernel, {1});
    float value = 0;
    std::memcpy(&value, pixels(image, {1, 1, 1}).data(), sizeof value);
    EXPECT_EQ(value, 1) << "order " << order;
  }
}

TEST_F(Images, UseHostMemoryWithGapsBetweenRows) {
  Bytes host = noise(size_t{24} * 3);
  const auto image = make_image(plane(4, 3, 24), rgba8, CL_MEM_USE_HOST_PTR, host.data());
  const auto kernel = build_kernel(R"(kernel void k(write_only image2d_t to) {
    write_imageui(to, (int2)(get_global_id(0), get_global_id(1)), (uint4)7);
  })");
  set_arguments(kernel, image);
  launch(kernel, {4, 3});

  const Triple origin{};
  const Triple region{4, 3, 1};
  size_t row_pitch = 0;
  void* pointer =
      clEnqueueMapImage(queue, image, CL_TRUE, CL_MAP_READ, origin.data(), region.data(),
                        &row_pitch, nullptr, 0, nullptr, nullptr, nullptr);
  EXPECT_EQ(pointer, host.data());
  EXPECT_EQ(row_pitch, 24U);
  Bytes expected = noise(host.size());
  copy_box(expected.data(), {24, 0}, Bytes(16, 7).data(), {0, 0}, {16, 3, 1});
  EXPECT_EQ(host, expected);
  EXPECT_OK(unmap(image, pointer));
  EXPECT_OK(clFinish(queue));
}

TEST_F(Images, CopyBetweenTypes) {
  const Bytes host = noise(size_t{4} * 3 * 4);
  const auto flat = make_image(plane(4, 3), rgba8, CL_MEM_COPY_HOST_PTR, host.data());
  const auto lines = make_image({CL_MEM_OBJECT_IMAGE1D_ARRAY, 4, 0, 0, 3});
  const auto volume = make_image({CL_MEM_OBJECT_IMAGE3D, 4, 3, 2});
  const auto copy = [&](cl_mem from, cl_mem to, Triple to_origin) {
    const Triple origin{};
    const Triple region{4, 3, 1};
    return clEnqueueCopyImage(queue, from, to, origin.data(), to_origin.data(), region.data(), 0,
                              nullptr, nullptr);
  };
  ASSERT_OK(copy(flat, lines, {}));
  ASSERT_OK(copy(lines, volume, {0, 0, 1}));
  EXPECT_EQ(pixels(volume, {4, 3, 1}, {0, 0, 1}), host);
  EXPECT_EQ(copy(flat, flat, {}), CL_MEM_COPY_OVERLAP);
  EXPECT_EQ(copy(flat, make_image(plane(4, 3), {CL_R, CL_FLOAT}), {}), CL_IMAGE_FORMAT_MISMATCH);
}

TEST_F(Images, OverABufferMayPassFourGibibytesOnLanepipe) {
  constexpr size_t height = 4200;
  constexpr size_t pitch = size_t{65520} * sizeof(cl_uint4);
  if (device_info<std::string>(CL_DEVICE_NAME).find("lanepipe") == std::string::npos ||
      device_info<cl_ulong>(CL_DEVICE_MAX_MEM_ALLOC_SIZE) < height * pitch) {
    GTEST_SKIP();
  }
  const auto buffer = make_buffer(height * pitch);
  cl_image_desc description = plane(1, height, pitch);
  description.buffer = buffer;
  const auto image = make_image(description, {CL_RGBA, CL_UNSIGNED_INT32});
  const auto kernel = build_kernel(R"(kernel void k(write_only image2d_t to) {
    write_imageui(to, (int2)(0, get_image_height(to) - 1), 7);
  })");
  set_arguments(kernel, image);
  launch(kernel, {1});
  cl_uint last = 0;
  ASSERT_OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, (height - 1) * pitch, sizeof last, &last, 0,
                                nullptr, nullptr));
  EXPECT_EQ(last, 7U);
}

TEST_F(Images, OverASubBufferShowItsBytes) {
  if (device_info<std::string>(CL_DEVICE_NAME).ends_with("(iris)"))
    GTEST_SKIP() << "iris ignores the origin";
  cl_image_desc description = plane(5, 3, 64);
  const auto parent = upload(noise(512));
  const auto buffer = sub_buffer(parent, 256, 192);
  description.buffer = buffer;
  if (!supports("cl_khr_image2d_from_buffer")) {
    EXPECT_EQ(creation_code(clCreateImage, context, 0, &rgba8, &description, nullptr),
              CL_INVALID_OPERATION);
    return;
  }
  const auto image = make_image(description);
  const auto out = make_buffer(60);
  const auto kernel = build_kernel(R"(kernel void k(read_only image2d_t from, global uchar4* to) {
    int2 p = (int2)(get_global_id(0), get_global_id(1));
    to[p.y * 5 + p.x] = convert_uchar4(read_imageui(from, p));
  })");
  set_arguments(kernel, image, out);
  increment(parent);
  launch(kernel, {5, 3});
  Bytes expected(60);
  copy_box(expected.data(), {20, 0}, &incremented(noise(512))[256], {64, 0}, {20, 3, 1});
  EXPECT_EQ(contents(out), expected);
  EXPECT_EQ(pixels(image, {5, 3, 1}), expected);
}

TEST_F(Images, FromAnImageReinterpretItsChannels) {
  const Bytes host{188, 0, 255, 51};
  const auto plain =
      make_image(plane(1, 1), {CL_RGBA, CL_UNORM_INT8}, CL_MEM_COPY_HOST_PTR, host.data());
  cl_image_desc description = plane(1, 1);
  description.mem_object = plain;
  const auto srgb = make_image(description, {CL_sRGBA, CL_UNORM_INT8}, CL_MEM_READ_ONLY);
  const auto out = make_buffer(sizeof(cl_float4));
  const auto kernel = build_kernel(
      "kernel void k(read_only image2d_t i, global float4* o) { *o = read_imagef(i, (int2)0); }");
  set_arguments(kernel, srgb, out);
  launch(kernel, {1});
  EXPECT_THAT(download<float>(out),
              testing::Pointwise(testing::FloatNear(0.005), {0.503F, 0.F, 1.F, 0.2F}));
}

TEST_F(Images, SrgbIsEncodedWhenWritten) {
  if (!supports("cl_khr_srgb_image_writes")) GTEST_SKIP() << "the device writes no sRGB";
  const auto image = make_image(plane(2, 1), {CL_sBGRA, CL_UNORM_INT8}, CL_MEM_WRITE_ONLY);
  const auto kernel = build_kernel(R"(
      kernel void k(write_only image2d_t i) {
        write_imagef(i, (int2)(0, 0), (float4)(0.503f, 0.002f, 1, 0.2f));
        write_imagef(i, (int2)(1, 0), (float4)(-1, NAN, INFINITY, 2));
      })");
  set_arguments(kernel, image);
  launch(kernel, {1});
  EXPECT_EQ(pixels(image, {2, 1, 1}), (Bytes{255, 7, 188, 51, 255, 0, 0, 255}));
}

using Samplers = ImageTest;

TEST_F(Samplers, ReportWhatTheyWereGiven) {
  const cl_sampler_properties list[] = {CL_SAMPLER_FILTER_MODE, CL_FILTER_LINEAR, 0};
  const auto sampler = create(clCreateSamplerWithProperties, context, list);
  EXPECT_EQ(info<cl_uint>(clGetSamplerInfo, sampler, CL_SAMPLER_FILTER_MODE), CL_FILTER_LINEAR);
  EXPECT_EQ(info<cl_uint>(clGetSamplerInfo, sampler, CL_SAMPLER_ADDRESSING_MODE), CL_ADDRESS_CLAMP);
  EXPECT_EQ(info<cl_bool>(clGetSamplerInfo, sampler, CL_SAMPLER_NORMALIZED_COORDS), CL_TRUE);
  EXPECT_THAT(info_list<cl_sampler_properties>(clGetSamplerInfo, sampler, CL_SAMPLER_PROPERTIES),
              testing::ElementsAreArray(list));
}

TEST_F(Samplers, RefuseUnknownAndRepeatedProperties) {
  using List = std::vector<cl_sampler_properties>;
  for (const List& list :
       {List{1, 1, 0}, List{CL_SAMPLER_FILTER_MODE, 7, 0},
        List{CL_SAMPLER_NORMALIZED_COORDS, 1, CL_SAMPLER_NORMALIZED_COORDS, 1, 0}}) {
    EXPECT_EQ(creation_code(clCreateSamplerWithProperties, context, list.data()), CL_INVALID_VALUE);
  }
}

TEST_F(Samplers, AddressAndFilter) {
  const std::vector<float> row{1, 2, 3, 4};
  const auto image = make_image(plane(4, 1), {CL_R, CL_FLOAT}, CL_MEM_COPY_HOST_PTR, row.data());
  const auto out = make_buffer(sizeof(float));
  const auto kernel = build_kernel(R"(
      kernel void k(read_only image2d_t i, sampler_t s, float x, global float* o) {
        *o = read_imagef(i, s, (float2)(x, 0.5f)).x;
      })");
  const auto sample = [&](cl_bool normalized, cl_addressing_mode addressing, cl_filter_mode filter,
                          float x) {
    const auto sampler = create(clCreateSampler, context, normalized, addressing, filter);
    set_arguments(kernel, image, sampler, x, out);
    launch(kernel, {1});
    return download<float>(out)[0];
  };
  EXPECT_EQ(sample(CL_FALSE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST, 5), 0);
  EXPECT_EQ(sample(CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST, 5), 4);
  EXPECT_EQ(sample(CL_TRUE, CL_ADDRESS_REPEAT, CL_FILTER_NEAREST, 1.3), 2);
  EXPECT_EQ(sample(CL_TRUE, CL_ADDRESS_MIRRORED_REPEAT, CL_FILTER_NEAREST, 1.3), 3);
  EXPECT_NEAR(sample(CL_FALSE, CL_ADDRESS_NONE, CL_FILTER_LINEAR, 2), 2.5, 0.01);
}

TEST_F(Samplers, ThatNameNoFilterTakeTheNearest) {
  const std::vector<float> row{1, 2};
  const auto image = make_image(plane(2, 1), {CL_R, CL_FLOAT}, CL_MEM_COPY_HOST_PTR, row.data());
  const auto out = make_buffer(sizeof(float));
  const auto kernel = build_kernel(R"(
      const sampler_t plain = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP;
      kernel void k(read_only image2d_t i, global float* o) {
        *o = read_imagef(i, plain, (float2)(1.2f, 0.5f)).x;
      })");
  set_arguments(kernel, image, out);
  launch(kernel, {1});
  EXPECT_EQ(download<float>(out)[0], 2);
}

TEST_F(Samplers, FilterBytesMoreFinelyThanABytesSteps) {
  const Bytes row{0, 1};
  const auto image =
      make_image(plane(2, 1), {CL_R, CL_UNORM_INT8}, CL_MEM_COPY_HOST_PTR, row.data());
  if (device_info<cl_device_type>(CL_DEVICE_TYPE) != CL_DEVICE_TYPE_CPU) GTEST_SKIP();
  const auto kernel = build_kernel(R"(
      constant sampler_t s = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
      kernel void k(global float* o, read_only image2d_t i) {
        *o = read_imagef(i, s, (float2)(1, 0.5f)).x * 255;
      })");
  const auto out = make_buffer(sizeof(float));
  set_arguments(kernel, out, image);
  launch(kernel, {1});
  EXPECT_NEAR(download<float>(out)[0], 0.5, 0.01);
}

TEST_F(Samplers, RepeatAnImageOverABufferByItsOwnSize) {
  if (!supports("cl_khr_image2d_from_buffer")) GTEST_SKIP();
  std::vector<float> values(64);
  values[16 + 2] = 7;
  const auto buffer = upload(values);
  cl_image_desc description = plane(5, 3, 64);
  description.buffer = buffer;
  const auto kernel = build_kernel(R"(
      constant sampler_t s = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT | CLK_FILTER_NEAREST;
      kernel void k(global float* o, read_only image2d_t i) {
        *o = read_imagef(i, s, (float2)(1.5f, 1.5f)).x;
      })");
  const auto image = make_image(description, {CL_R, CL_FLOAT});
  const auto out = make_buffer(sizeof(float));
  set_arguments(kernel, out, image);
  launch(kernel, {1});
  EXPECT_EQ(download<float>(out)[0], 7);
}

}  // namespace
}  // namespace trefoil::test
