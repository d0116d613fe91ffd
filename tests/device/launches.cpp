// What a GPU's driver is handed for a launch.

#include <cstring>

#include "device/recording_gpu.h"
#include "lower/arguments.h"

namespace trefoil::test {
namespace {

class Launches : public RecordingTest {
 protected:
  // `offset` counts from the first of the application's arguments.
  template <typename T>
  T argument(size_t offset) const {
    T value{};
    std::memcpy(&value, &last_launch().arguments.at(first_argument + offset), sizeof value);
    return value;
  }

  Owned<cl_mem> make_image(size_t width, cl_channel_order order) const {
    const cl_image_format format{order, CL_FLOAT};
    return create(clCreateImage2D, context, 0, &format, width, 2, 0, nullptr);
  }

  // Its rows hold two floats.
  Owned<cl_mem> make_image_over(cl_mem buffer, cl_mem_object_type type) const {
    const cl_image_format format{CL_R, CL_FLOAT};
    cl_image_desc description{.image_type = type, .image_width = 2, .image_height = 2};
    description.buffer = buffer;
    return create(clCreateImage, context, 0, &format, &description, nullptr);
  }

  static constexpr size_t first_argument = sizeof(lower::HiddenArguments);
};

TEST_F(Launches, PutArgumentsAtTheirAlignmentAndBindBuffers) {
  const auto kernel = build_kernel(R"(
      kernel void k(global int* a, char c, global int* none, short s, constant int* b) {
        *a = c + s + *b + (none != 0);
      })");
  std::vector<int> values(64);
  values[0] = 11;
  values[32] = 22;
  const auto buffer = upload(values);
  const cl_buffer_region region{128, 128};
  const auto part = create(clCreateSubBuffer, buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &region);
  set_arguments(kernel, buffer, cl_char{3}, cl_mem{}, cl_short{4}, part);
  launch(kernel, {1});

  EXPECT_EQ(*reinterpret_cast<int*>(behind(argument<uint64_t>(0))), 11);
  EXPECT_EQ(argument<cl_char>(8), 3);
  EXPECT_EQ(argument<uint64_t>(16), 0U);
  EXPECT_EQ(argument<cl_short>(24), 4);
  EXPECT_EQ(*reinterpret_cast<int*>(behind(argument<uint64_t>(32))), 22);
  // radeonsi crashes on a null entry.
  EXPECT_THAT(last_launch().globals, testing::ElementsAre(testing::NotNull(), testing::NotNull()));
  EXPECT_EQ(record.still_bound, 0U);
}

TEST_F(Launches, NumberTexturesImagesAndSamplersSeparately) {
  const auto kernel = build_kernel(R"(
      constant sampler_t fixed = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT | CLK_FILTER_LINEAR;
      kernel void k(read_only image2d_t a, write_only image2d_t b, sampler_t s,
                    read_only image2d_t c, write_only image2d_t d) {
        write_imagef(b, (int2)0, read_imagef(a, fixed, (float2)0));
        write_imagef(d, (int2)0, read_imagef(c, s, (float2)0));
      })");
  const auto sampler =
      create(clCreateSampler, context, CL_FALSE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST);
  const std::array images{make_image(1, CL_R), make_image(2, CL_RG), make_image(3, CL_RGBA),
                          make_image(4, CL_R)};
  set_arguments(kernel, images[0], images[1], sampler, images[2], images[3]);
  launch(kernel, {1});

  const RecordedLaunch& seen = last_launch();
  ASSERT_EQ(seen.textures.size(), 2U);
  EXPECT_EQ(seen.textures[0].texture->width0, 1U);
  EXPECT_EQ(seen.textures[1].format, PIPE_FORMAT_R32G32B32A32_FLOAT);
  ASSERT_EQ(seen.images.size(), 2U);
  EXPECT_EQ(seen.images[0].format, PIPE_FORMAT_R32G32_FLOAT);
  EXPECT_EQ(seen.images[1].resource->width0, 4U);
  EXPECT_EQ(seen.images[1].access, PIPE_IMAGE_ACCESS_WRITE);
  EXPECT_EQ(seen.images[1].shader_access, PIPE_IMAGE_ACCESS_WRITE);
  ASSERT_EQ(seen.samplers.size(), 2U);
  EXPECT_EQ(seen.samplers[0].wrap_s, PIPE_TEX_WRAP_CLAMP_TO_BORDER);
  EXPECT_TRUE(seen.samplers[0].unnormalized_coords);
  EXPECT_EQ(seen.samplers[1].wrap_s, PIPE_TEX_WRAP_REPEAT);
  EXPECT_EQ(seen.samplers[1].mag_img_filter, PIPE_TEX_FILTER_LINEAR);
  EXPECT_EQ(record.still_bound, 0U);
}

TEST_F(Launches, TellRadeonsiWhichWritableImagesAreBuffers) {
  const auto kernel = build_kernel(R"(
      kernel void k(read_only image1d_buffer_t a, write_only image2d_t b,
                    write_only image1d_buffer_t c) {
        write_imagef(b, (int2)0, read_imagef(a, 0));
        write_imagef(c, 1, (float4)0);
      })");
  const auto buffer = make_buffer(16);
  const auto line = make_image_over(buffer, CL_MEM_OBJECT_IMAGE1D_BUFFER);
  const auto plane = make_image(1, CL_R);
  set_arguments(kernel, line, plane, line);
  launch(kernel, {1});
  ASSERT_OK(clFinish(queue));
  EXPECT_EQ(record.shader.image_buffers[0], 0b10U);
}

TEST_F(Launches, GiveRadeonsiATextureSlotForEachSampler) {
  const auto kernel = build_kernel(R"(
      kernel void k(read_only image2d_t a, sampler_t s, sampler_t t, global float4* out) {
        *out = read_imagef(a, s, (float2)0) + read_imagef(a, t, (float2)0);
      })");
  const auto image = make_image(1, CL_R);
  const auto sampler =
      create(clCreateSampler, context, CL_FALSE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST);
  const auto out = make_buffer(16);
  set_arguments(kernel, image, sampler, sampler, out);
  launch(kernel, {1});
  ASSERT_OK(clFinish(queue));
  EXPECT_EQ(record.shader.textures_used[0], 0b11U);
}

TEST_F(Launches, ShowAPlaneInABufferAsABuffer) {
  const auto kernel = build_kernel(R"(
      kernel void k(read_only image2d_t a, global float4* out) {
        *out = read_imagef(a, (int2)0);
      })");
  const auto buffer = make_buffer(16);
  const auto image = make_image_over(buffer, CL_MEM_OBJECT_IMAGE2D);
  const auto out = make_buffer(16);
  set_arguments(kernel, image, out);
  launch(kernel, {1});

  const pipe_sampler_view& view = last_launch().textures.at(0);
  EXPECT_TRUE(view.target == PIPE_BUFFER && view.is_tex2d_from_buf);
  EXPECT_EQ(view.u.tex2d_from_buf.row_stride, 2);
  EXPECT_EQ(view.u.tex2d_from_buf.height, 2);
}

TEST_F(Launches, PlaceLocalArgumentsAfterTheKernelsOwnLocalMemory) {
  const auto kernel = build_kernel(R"(
      kernel void k(local int* a, local int* b, global int* out) {
        local int own[64];
        size_t i = get_local_id(0);
        own[i] = a[i] = b[i] = out[i];
        barrier(CLK_LOCAL_MEM_FENCE);
        out[i] = own[63 - i] + a[63 - i] + b[63 - i];
      })");
  const auto out = make_buffer(256);
  set_arguments(kernel, LocalBytes{512}, LocalBytes{1024}, out);
  launch(kernel, {64}, {64});
  EXPECT_EQ(last_launch().static_local_bytes, 256U);
  EXPECT_EQ(last_launch().grid.variable_shared_mem, 1536U);
  EXPECT_EQ(argument<uint32_t>(0), 256U);
  EXPECT_EQ(argument<uint32_t>(8), 768U);
}

TEST_F(Launches, ShareOneComputeStateAndHaveBarriersOnlyAtHazards) {
  const auto kernel =
      build_kernel("kernel void k(global int* to, constant int* from) { *to = *from; }");
  const std::array buffers{make_buffer(4), make_buffer(4), make_buffer(4)};
  const auto follows_barrier = [&](size_t to, size_t from) {
    set_arguments(kernel, buffers.at(to), buffers.at(from));
    launch(kernel, {1}, {1});
    return last_launch().after_barrier;
  };
  follows_barrier(1, 0);
  const unsigned states = record.compute_states;
  EXPECT_TRUE(follows_barrier(1, 0)) << "a write after a write";
  EXPECT_FALSE(follows_barrier(2, 0)) << "a read after a read";
  EXPECT_TRUE(follows_barrier(0, 1)) << "a read after a write";
  EXPECT_TRUE(follows_barrier(1, 2)) << "a write after a read";
  EXPECT_EQ(record.compute_states, states);
}

TEST_F(Launches, AreSplitAtTheHardwaresGridLimit) {
  const auto kernel = build_kernel("kernel void k(global int* p) { p[get_global_id(0)] = 1; }");
  const auto buffer = make_buffer(4000);
  set_arguments(kernel, buffer);
  launch(kernel, {1000}, {4});
  ASSERT_OK(clFinish(queue));
  std::vector<unsigned> groups;
  for (const RecordedLaunch& seen : record.launches) groups.push_back(seen.grid.grid[0]);
  EXPECT_THAT(groups, testing::ElementsAre(100, 100, 50));
  EXPECT_EQ(argument<uint64_t>(0),
            *reinterpret_cast<const uint64_t*>(&record.launches[0].arguments[first_argument]));
}

TEST_F(Launches, FailWhenTheBackEndDoes) {
  const auto kernel = build_kernel("kernel void k() {}");
  record.back_end_fails = true;
  const size_t one = 1;
  EXPECT_EQ(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &one, nullptr, 0, nullptr, nullptr),
            CL_OUT_OF_RESOURCES);
  EXPECT_THAT(record.launches, testing::IsEmpty());
  const auto* const reason = "1:13: error: kernel 'k' cannot run on recorder: the driver could not";
  EXPECT_THAT(build_log(info<cl_program>(clGetKernelInfo, kernel, CL_KERNEL_PROGRAM)),
              testing::HasSubstr(reason));
}

TEST_F(Launches, FailWhenTheyResetTheDevice) {
  const auto kernel = build_kernel("kernel void k() {}");
  record.lost_at_fence = true;
  launch(kernel, {1});
  EXPECT_EQ(clFinish(queue), CL_OUT_OF_RESOURCES);
}

TEST_F(Launches, FailWhenTheDeviceIsLost) {
  const auto kernel = build_kernel("kernel void k() {}");
  record.lost = true;
  const size_t one = 1;
  Owned<cl_event> event;
  ASSERT_OK(
      clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &one, nullptr, 0, nullptr, event.out()));
  EXPECT_EQ(clWaitForEvents(1, event.address()), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  EXPECT_EQ(info<cl_int>(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS),
            CL_OUT_OF_RESOURCES);
}

}  // namespace
}  // namespace trefoil::test
