#include "runtime/memory/image_format.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "device/screen.h"
#include "program/feature_set.h"
#include "runtime/objects/device.h"
#include "util/format/u_format.h"

namespace trefoil {
namespace {

struct FormatEntry {
  cl_channel_order order;
  cl_channel_type type;
  pipe_format format;
};

// Gallium spells the channel sizes inside a format's name, so only a macro can make these rows.
// clang-format off
#define NORMALIZED(order, name, bits) \
  {order, CL_UNORM_INT##bits, PIPE_FORMAT_##name##_UNORM}, \
  {order, CL_SNORM_INT##bits, PIPE_FORMAT_##name##_SNORM}
#define INTEGER(order, name, bits) \
  {order, CL_UNSIGNED_INT##bits, PIPE_FORMAT_##name##_UINT}, \
  {order, CL_SIGNED_INT##bits, PIPE_FORMAT_##name##_SINT}
#define REAL(order, name8, name16, name32) \
  NORMALIZED(order, name8, 8), NORMALIZED(order, name16, 16), \
  {order, CL_HALF_FLOAT, PIPE_FORMAT_##name16##_FLOAT}, \
  {order, CL_FLOAT, PIPE_FORMAT_##name32##_FLOAT}
#define EVERY_TYPE(order, name8, name16, name32) \
  REAL(order, name8, name16, name32), \
  INTEGER(order, name8, 8), INTEGER(order, name16, 16), INTEGER(order, name32, 32)

constexpr FormatEntry entries[] = {
    EVERY_TYPE(CL_R, R8, R16, R32),
    EVERY_TYPE(CL_RG, R8G8, R16G16, R32G32),
    EVERY_TYPE(CL_RGBA, R8G8B8A8, R16G16B16A16, R32G32B32A32),
    EVERY_TYPE(CL_A, A8, A16, A32),
    REAL(CL_LUMINANCE, L8, L16, L32),
    REAL(CL_INTENSITY, I8, I16, I32),
    NORMALIZED(CL_BGRA, B8G8R8A8, 8), INTEGER(CL_BGRA, B8G8R8A8, 8),
    NORMALIZED(CL_ARGB, A8R8G8B8, 8), INTEGER(CL_ARGB, A8R8G8B8, 8),
    NORMALIZED(CL_ABGR, A8B8G8R8, 8), INTEGER(CL_ABGR, A8B8G8R8, 8),
    {CL_DEPTH, CL_UNORM_INT16, PIPE_FORMAT_R16_UNORM},
    {CL_DEPTH, CL_FLOAT, PIPE_FORMAT_R32_FLOAT},
    {CL_sRGBA, CL_UNORM_INT8, PIPE_FORMAT_R8G8B8A8_SRGB},
    {CL_sBGRA, CL_UNORM_INT8, PIPE_FORMAT_B8G8R8A8_SRGB},
};
// clang-format on

size_t channel_bytes(cl_channel_type type) {
  switch (type) {
    case CL_SNORM_INT8:
    case CL_UNORM_INT8:
    case CL_SIGNED_INT8:
    case CL_UNSIGNED_INT8: return 1;
    case CL_SNORM_INT16:
    case CL_UNORM_INT16:
    case CL_SIGNED_INT16:
    case CL_UNSIGNED_INT16:
    case CL_HALF_FLOAT: return 2;
    case CL_SIGNED_INT32:
    case CL_UNSIGNED_INT32:
    case CL_FLOAT: return 4;
    default: return 0;
  }
}

}  // namespace

size_t pixel_bytes(const cl_image_format& format) {
  const cl_channel_type type = format.image_channel_data_type;
  const size_t channel = channel_bytes(type);
  switch (format.image_channel_order) {
    case CL_R:
    case CL_A:
    case CL_DEPTH:
    case CL_LUMINANCE:
    case CL_INTENSITY: return channel;
    case CL_RG:
    case CL_RA:
    case CL_Rx: return 2 * channel;
    case CL_RGx:
    case CL_sRGB: return 3 * channel;
    case CL_RGB:
    case CL_RGBx:
      if (type == CL_UNORM_SHORT_565 || type == CL_UNORM_SHORT_555) return 2;
      if (type == CL_UNORM_INT_101010) return 4;
      return (format.image_channel_order == CL_RGB ? 3 : 4) * channel;
    case CL_RGBA: return type == CL_UNORM_INT_101010_2 ? 4 : 4 * channel;
    case CL_BGRA:
    case CL_ARGB:
    case CL_ABGR:
    case CL_sRGBA:
    case CL_sBGRA:
    case CL_sRGBx: return 4 * channel;
    default: return 0;
  }
}

pipe_format gallium_format(const cl_image_format& format) {
  const auto* found = std::ranges::find_if(entries, [&](const FormatEntry& entry) {
    return entry.order == format.image_channel_order &&
           entry.type == format.image_channel_data_type;
  });
  return found == std::end(entries) ? PIPE_FORMAT_NONE : found->format;
}

std::vector<cl_image_format> known_formats() {
  std::vector<cl_image_format> formats;
  for (const FormatEntry& entry : entries) formats.push_back({entry.order, entry.type});
  return formats;
}

device::TextureShape image_shape(cl_mem_object_type type) {
  switch (type) {
    case CL_MEM_OBJECT_IMAGE1D_BUFFER: return device::TextureShape::buffer;
    case CL_MEM_OBJECT_IMAGE1D: return device::TextureShape::line;
    case CL_MEM_OBJECT_IMAGE1D_ARRAY: return device::TextureShape::line_array;
    case CL_MEM_OBJECT_IMAGE2D: return device::TextureShape::plane;
    case CL_MEM_OBJECT_IMAGE2D_ARRAY: return device::TextureShape::plane_array;
    default: return device::TextureShape::volume;
  }
}

bool supports_format(const Device& device, const cl_image_format& format, cl_mem_object_type type,
                     cl_mem_flags flags) {
  const Features& features = device.features();
  const pipe_format driver_format = gallium_format(format);
  const device::TextureShape shape = image_shape(type);
  if (!features.images || driver_format == PIPE_FORMAT_NONE) return false;
  const bool flat =
      shape == device::TextureShape::plane || shape == device::TextureShape::plane_array;
  if (format.image_channel_order == CL_DEPTH && !(features.depth_images && flat)) return false;
  if ((flags & CL_MEM_KERNEL_READ_AND_WRITE) && !features.read_write_images) return false;

  const device::Screen& screen = device.screen();
  const bool readable = screen.can_sample(driver_format, shape);
  const bool writable = screen.can_store(driver_format, shape) &&
                        (!util_format_is_srgb(driver_format) ||
                         device.compiler_features().has("cl_khr_srgb_image_writes"));
  return (readable || (flags & CL_MEM_WRITE_ONLY)) && (writable || (flags & CL_MEM_READ_ONLY));
}

std::vector<std::byte> pack_color(const cl_image_format& format, const void* color) {
  std::array<uint32_t, 4> channels{};
  const bool single = format.image_channel_order == CL_DEPTH;
  std::memcpy(channels.data(), color, single ? sizeof channels[0] : sizeof channels);
  std::vector<std::byte> pixel(pixel_bytes(format));
  util_format_pack_rgba(gallium_format(format), pixel.data(), channels.data(), 1);
  return pixel;
}

}  // namespace trefoil
