#pragma once

#include <cstdint>

#include "util/format/u_formats.h"

namespace trefoil::device {

class Resource;

enum class TextureShape { buffer, line, line_array, plane, plane_array, volume };

// An image as a kernel sees it: a whole texture, or pixels that lie in a buffer.
struct ImageView {
  const Resource* resource = nullptr;
  pipe_format format = PIPE_FORMAT_NONE;
  bool read = false;
  bool written = false;
  uint64_t size = UINT64_MAX;  // At most this many bytes.

  // Only for a buffer. With a height, it holds a 2D image.
  uint64_t offset = 0;  // In bytes; the rest is in pixels.
  uint32_t width = 0;
  uint32_t height = 0;
  uint32_t row_pitch = 0;

  bool operator==(const ImageView&) const = default;
};

// The enumerators are in the order of SPIR-V's and NIR's addressing modes.
enum class Addressing { none, clamp_to_edge, clamp, repeat, mirrored_repeat };

struct SamplerState {
  Addressing addressing = Addressing::none;
  bool linear = false;
  bool normalized = false;

  bool operator==(const SamplerState&) const = default;
};

}  // namespace trefoil::device
