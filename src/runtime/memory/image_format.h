#pragma once

#include <CL/cl.h>

#include <cstddef>
#include <vector>

#include "device/image_view.h"

namespace trefoil {

class Device;

// Zero for a pair of order and type that OpenCL does not define.
size_t pixel_bytes(const cl_image_format& format);
// PIPE_FORMAT_NONE for one that no device can have.
pipe_format gallium_format(const cl_image_format& format);
// Every format that has a Gallium format.
std::vector<cl_image_format> known_formats();

// `type` is an image type.
device::TextureShape image_shape(cl_mem_object_type type);
// For the kernel access that `flags` ask for.
bool supports_format(const Device& device, const cl_image_format& format, cl_mem_object_type type,
                     cl_mem_flags flags);

// The bytes of one pixel, from the colour argument of clEnqueueFillImage.
std::vector<std::byte> pack_color(const cl_image_format& format, const void* color);

}  // namespace trefoil
