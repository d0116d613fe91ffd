#pragma once

#include "memory/memory_test.h"

namespace trefoil::test {

constexpr cl_image_format rgba8{CL_RGBA, CL_UNSIGNED_INT8};

class ImageTest : public MemoryTest {
 protected:
  Owned<cl_mem> make_image(const cl_image_desc& description, cl_image_format format = rgba8,
                           cl_mem_flags flags = 0, const void* host = nullptr) const {
    return create(clCreateImage, context, flags, &format, &description, const_cast<void*>(host));
  }

  static cl_image_desc plane(size_t width, size_t height, size_t row_pitch = 0) {
    return {CL_MEM_OBJECT_IMAGE2D, width, height, 0, 0, row_pitch};
  }

  Bytes pixels(cl_mem image, const Triple& region, const Triple& origin = {}) const {
    const auto pixel = info<size_t>(clGetImageInfo, image, CL_IMAGE_ELEMENT_SIZE);
    Bytes bytes(region[0] * region[1] * region[2] * pixel);
    check(clEnqueueReadImage(queue, image, CL_TRUE, origin.data(), region.data(), 0, 0,
                             bytes.data(), 0, nullptr, nullptr),
          "clEnqueueReadImage");
    return bytes;
  }

  std::vector<cl_image_format> formats(cl_mem_flags flags, cl_mem_object_type type) const {
    cl_uint count = 0;
    check(clGetSupportedImageFormats(context, flags, type, 0, nullptr, &count));
    std::vector<cl_image_format> list(count);
    check(clGetSupportedImageFormats(context, flags, type, count, list.data(), nullptr));
    return list;
  }
};

}  // namespace trefoil::test
