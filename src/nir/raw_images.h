#pragma once

// Images as rows of bytes, for a driver with Caps::raw_image_access. OpenCL's images have one
// level, so a load or a store of a 2D image at the level -n stands for n bytes of it, with no
// conversion: 1, 2 or 4, in the first component. The first coordinate then counts bytes. Outside
// the image a load gives the bytes of the nearest pixel, and a store does nothing.

namespace trefoil {

constexpr int raw_level(unsigned bytes) { return -static_cast<int>(bytes); }

// Zero for an ordinary level.
constexpr unsigned raw_bytes(long level) {
  return level == -1 || level == -2 || level == -4 ? static_cast<unsigned>(-level) : 0;
}

}  // namespace trefoil
