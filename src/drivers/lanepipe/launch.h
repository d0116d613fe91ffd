#pragma once

#include <array>
#include <cstdint>

#include "drivers/lanepipe/abi.h"
#include "drivers/lanepipe/lanepipe.h"
#include "util/format/u_formats.h"

namespace trefoil::lanepipe {

struct SamplerMode {
  uint8_t wrap = 0;  // A pipe_tex_wrap, the same on all axes.
  bool linear = false;
  bool normalized = false;

  bool operator==(const SamplerMode&) const = default;
};

struct BoundImage {
  ImageDescriptor descriptor{};
  pipe_format format = PIPE_FORMAT_NONE;
};

// All that a context has bound, and the grid.
struct BoundLaunch {
  const std::byte* arguments = nullptr;
  std::array<BoundImage, max_textures> textures;
  std::array<BoundImage, max_images> images;
  std::array<SamplerMode, max_samplers> samplers;
  std::array<uint32_t, 3> block{};
  std::array<uint32_t, 3> grid{};
  uint32_t variable_shared_bytes = 0;
  MemoryFacts memory;
  unsigned most_threads = 0;

  uint64_t items(unsigned axis) const { return uint64_t{block.at(axis)} * grid.at(axis); }
};

}  // namespace trefoil::lanepipe
