#pragma once

#include <cstdint>

namespace trefoil::spirv {

// What the type of an image says.
enum class AccessQualifier : uint8_t { none, read_only, write_only, read_write };
enum class ImageShape : uint8_t {
  none,
  image1d,
  image1d_array,
  image1d_buffer,
  image2d,
  image2d_array,
  image3d
};

}  // namespace trefoil::spirv
