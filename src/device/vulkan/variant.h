#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "device/vulkan/features.h"

namespace trefoil::device {
struct Launch;
}

namespace trefoil::device::vulkan {

using Size = std::array<uint32_t, 3>;

// A pointer in the argument block.
struct PointerArgument {
  static constexpr uint32_t alignment = 16;
  static constexpr uint32_t most_regions = 62;

  uint32_t offset;
  uint32_t region;  // Pointers into different regions never reach the same byte.
  bool is_aligned;

  bool operator==(const PointerArgument&) const = default;
};

// How Vulkan's invocations cover the range.
struct Grouping {
  Size group{};
  // Each invocation is this many work-items, which lie a group's width apart along the axis.
  uint32_t copies = 1;
  uint32_t axis = 0;
  bool is_padded = false;  // The groups may reach past the range.

  Size grid(const Size& range) const;
  bool operator==(const Grouping&) const = default;
};

// What a kernel can gain from the facts of a launch.
struct Interests {
  unsigned most_copies = 0;       // Zero if it can tell how its work-items are grouped.
  std::vector<uint32_t> pitches;  // In the argument block: integers that it multiplies by.
};

// The facts of a launch that a pipeline is compiled for.
struct Variant {
  // The launch's addresses are bound.
  Variant(const Launch& launch, const Interests& interests, const Features& features);

  Size work_group;  // As the kernel sees it.
  Grouping grouping;
  uint32_t variable_local_bytes;
  bool has_small_buffers = true;  // Each is below 2 GiB.
  // Nothing is known of an argument that these leave out.
  std::vector<PointerArgument> pointers;
  std::vector<uint32_t> multiples_of_four;

  bool operator==(const Variant&) const = default;
};

Size range_of(const Launch& launch);

}  // namespace trefoil::device::vulkan
