#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "device/image_view.h"
#include "device/resource.h"

namespace trefoil::device {

class ComputeState;

// Global memory that a kernel can reach.
struct GlobalBinding {
  static constexpr uint64_t unknown_size = UINT64_MAX;

  // Where in the argument block the launch stores its 64-bit address. Absent for memory that the
  // kernel reaches only through pointers that it loads.
  std::optional<uint32_t> argument_offset;
  Address address;
  bool written = true;
  uint64_t size = unknown_size;
  uint64_t bytes_before = 0;  // For a pointer into the middle of an allocation.
  bool is_restrict = false;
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
  uint32_t variable_local_bytes = 0;      // Beyond the shader's own shared size.
};

}  // namespace trefoil::device
