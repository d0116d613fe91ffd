// What every type of image does alike.

#include "memory/image_test.h"

namespace trefoil::test {
namespace {

struct Kind {
  const char* name;
  cl_mem_object_type type;
  Triple size;  // As the API orders a region.
  const char* position;
};

void PrintTo(const Kind& kind, std::ostream* out) { *out << kind.name; }

class ImageTypes : public ImageTest, public testing::WithParamInterface<Kind> {
 protected:
  // An image of noise.
  Owned<cl_mem> make(cl_mem_flags flags = CL_MEM_COPY_HOST_PTR) {
    const cl_mem_object_type type = GetParam().type;
    cl_image_desc description{type, size[0], size[1], size[2],
                              type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? size[1] : size[2]};
    if (type != CL_MEM_OBJECT_IMAGE1D_BUFFER) {
      return make_image(description, rgba8, flags, host.data());
    }
    const auto buffer = make_buffer(host.size(), flags, host.data());
    description.buffer = buffer;
    return make_image(description);
  }

  const Triple size = GetParam().size;
  const Pitches pitch{size[0] * 4, size[0] * size[1] * 4};
  Bytes host = noise(pitch.slice * size[2]);
  Bytes expected = host;

  // A box that touches no face of the image.
  const Triple origin{1, size[1] > 1, size[2] > 1};
  const Triple region{size[0] - 2, size[1] - 2 * origin[1], size[2] - 2 * origin[2]};
  const Triple box{region[0] * 4, region[1], region[2]};
  const Pitches box_pitch{box[0], box[0] * box[1]};
  const Bytes box_bytes = noise(box_pitch.slice * box[2], 3);
  uint8_t* const expected_box = &expected[4 + origin[1] * pitch.row + origin[2] * pitch.slice];
};

TEST_P(ImageTypes, WriteAndReadABox) {
  const auto image = make();
  ASSERT_OK(clEnqueueWriteImage(queue, image, CL_FALSE, origin.data(), region.data(), 0, 0,
                                box_bytes.data(), 0, nullptr, nullptr));
  copy_box(expected_box, pitch, box_bytes.data(), box_pitch, box);
  EXPECT_EQ(pixels(image, size), expected);
  EXPECT_EQ(pixels(image, region, origin), box_bytes);
}

TEST_P(ImageTypes, CopyABoxThroughBuffersAndImages) {
  const auto first = make();
  const auto second = make();
  const auto from = upload(box_bytes);
  const auto to = make_buffer(expected.size());
  const Triple zero{};
  ASSERT_OK(clEnqueueCopyBufferToImage(queue, from, first, 0, zero.data(), region.data(), 0,
                                       nullptr, nullptr));
  ASSERT_OK(clEnqueueCopyImage(queue, first, second, zero.data(), origin.data(), region.data(), 0,
                               nullptr, nullptr));
  ASSERT_OK(clEnqueueCopyImageToBuffer(queue, second, to, zero.data(), size.data(), 0, 0, nullptr,
                                       nullptr));
  copy_box(expected_box, pitch, box_bytes.data(), box_pitch, box);
  EXPECT_EQ(contents(to), expected);
}

TEST_P(ImageTypes, FillABox) {
  const auto image = make();
  const cl_uint color[] = {255, 255, 300, 255};
  ASSERT_OK(
      clEnqueueFillImage(queue, image, color, origin.data(), region.data(), 0, nullptr, nullptr));
  copy_box(expected_box, pitch, Bytes(box_bytes.size(), 255).data(), box_pitch, box);
  EXPECT_EQ(pixels(image, size), expected);
}

TEST_P(ImageTypes, MapABox) {
  Bytes before(box_bytes.size());
  copy_box(before.data(), box_pitch, expected_box, pitch, box);
  copy_box(expected_box, pitch, box_bytes.data(), box_pitch, box);
  for (const cl_mem_flags flags : {CL_MEM_COPY_HOST_PTR, CL_MEM_USE_HOST_PTR}) {
    const auto image = make(flags);
    Pitches mapped{};
    auto* pointer = static_cast<uint8_t*>(
        clEnqueueMapImage(queue, image, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, origin.data(),
                          region.data(), &mapped.row, &mapped.slice, 0, nullptr, nullptr, nullptr));
    ASSERT_NE(pointer, nullptr);
    Bytes seen(box_bytes.size());
    copy_box(seen.data(), box_pitch, pointer, mapped, box);
    copy_box(pointer, mapped, box_bytes.data(), box_pitch, box);
    ASSERT_OK(unmap(image, pointer));

    EXPECT_EQ(seen, before);
    EXPECT_EQ(pixels(image, size), expected);
  }
}

TEST_P(ImageTypes, KernelsReadAndWriteEveryPixel) {
  const auto from = make(CL_MEM_USE_HOST_PTR);
  const auto to = make();
  const std::string options =
      std::string("-DIMAGE=image") + GetParam().name + "_t -DAT=" + GetParam().position;
  const auto kernel = build_kernel(R"(
      #pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable
      kernel void k(read_only IMAGE from, write_only IMAGE to) {
        int4 p = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);
        write_imageui(to, AT, (read_imageui(from, AT) + 1) & 255);
      })",
                                   options.c_str());
  set_arguments(kernel, from, to);
  launch(kernel, {size[0], size[1], size[2]});
  EXPECT_EQ(pixels(to, size), incremented(expected));
}

TEST_P(ImageTypes, RefuseRegionsOutsideThem) {
  const auto image = make();
  for (size_t axis = 0; axis < 3; ++axis) {
    Triple shifted{};
    shifted[axis] = 1;
    EXPECT_EQ(clEnqueueReadImage(queue, image, CL_TRUE, shifted.data(), size.data(), 0, 0,
                                 host.data(), 0, nullptr, nullptr),
              CL_INVALID_VALUE);
  }
}

INSTANTIATE_TEST_SUITE_P(
    , ImageTypes,
    testing::Values(Kind{"1d", CL_MEM_OBJECT_IMAGE1D, {9, 1, 1}, "p.x"},
                    Kind{"1d_buffer", CL_MEM_OBJECT_IMAGE1D_BUFFER, {9, 1, 1}, "p.x"},
                    Kind{"1d_array", CL_MEM_OBJECT_IMAGE1D_ARRAY, {9, 5, 1}, "p.xy"},
                    Kind{"2d", CL_MEM_OBJECT_IMAGE2D, {9, 5, 1}, "p.xy"},
                    Kind{"2d_array", CL_MEM_OBJECT_IMAGE2D_ARRAY, {9, 5, 4}, "p"},
                    Kind{"3d", CL_MEM_OBJECT_IMAGE3D, {9, 5, 4}, "p"}),
    testing::PrintToStringParamName());

}  // namespace
}  // namespace trefoil::test
