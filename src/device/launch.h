#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "device/image_view.h"
#include "device/resource.h"
#include "drivers/lanepipe/lanepipe.h"

namespace trefoil::gallium {

class ComputeState;

// A 64-bit pointer in the argument block. The launch stores it there. One with no resource (a host
// address, or null) may as well be stored by the caller and left out of the list.
struct GlobalBinding {
  uint32_t argument_offset;
  Address address;
  bool written = true;
};

// One grid, within Caps::max_grid. The spans are indexed by slot.
struct Launch {
  const ComputeState* state = nullptr;
  std::span<std::byte> arguments;  // Constant buffer 0.
  std::span<const GlobalBinding> globals;
  std::span<const ImageView> textures;  // Read-only images.
  std::span<const ImageView> images;    // All others.
  std::span<const SamplerState> samplers;
  uint32_t dimensions = 1;
  std::array<uint32_t, 3> block{1, 1, 1};
  std::array<uint32_t, 3> grid{1, 1, 1};  // In groups.
  lanepipe::MemoryFacts memory;
  uint32_t variable_local_bytes = 0;  // Beyond the shader's own shared size.
};

}  // namespace trefoil::gallium
