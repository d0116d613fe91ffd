#pragma once

#include <array>
#include <cstdint>

namespace trefoil::device::vulkan {

// What one Vulkan device can do. A set of float sizes is their sum, as in 16 | 64.
struct Features {
  uint32_t spirv_version = 0x10300;
  bool memory_model = false;
  bool overlays_local_memory = false;  // Arrays of different elements can share its bytes.
  bool sub_group_arithmetic = false;   // Reductions, clusters and scans, of every type.
  bool is_nvidia = false;
  bool drops_family_barriers =
      false;  // Those for a family of queues, as Debian 12's lavapipe does.
  unsigned keeps_denormals = 0;
  unsigned flushes_denormals = 0;
  unsigned keeps_special_values = 0;  // Signed zeros, infinities and NaNs.
  unsigned rounds_to_even = 0;
  uint32_t push_bytes = 128;
  uint32_t local_bytes = 16 << 10;
  uint32_t largest_group = 128;
  std::array<uint32_t, 3> most_groups{65535, 65535, 65535};
  uint32_t sub_group_size = 32;
  uint32_t compute_units = 1;
};

}  // namespace trefoil::device::vulkan
