#include "device/vulkan/variant.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "device/launch.h"
#include "util/u_math.h"

namespace trefoil::device::vulkan {
namespace {

// Rounding bounds the number of variants.
constexpr uint32_t local_step = 1024;
// About what one compute unit runs at a time.
constexpr uint64_t resident_items = 2048;

uint64_t volume(const Size& size) { return uint64_t{size[0]} * size[1] * size[2]; }

// A tile where the range has rows, since caches favour those.
Size good_group(const Size& range, const Features& features) {
  uint32_t left = std::min(features.largest_group, 256U);
  const uint32_t widest = range[1] >= 8 ? 32 : left;
  Size group{std::min(std::bit_ceil(range[0]), widest)};
  group[1] = std::min(std::bit_ceil(range[1]), left /= group[0]);
  group[2] = std::min({std::bit_ceil(range[2]), left / group[1], 64U});
  return group;
}

// A range that cannot fill the GPU keeps its groups, which may be small to spread it out.
Grouping choose_grouping(const Launch& launch, unsigned most_copies, const Features& features) {
  const Size range = range_of(launch);
  const Grouping given{launch.block};
  const uint64_t fillings = volume(range) / (resident_items * features.compute_units);
  if (most_copies == 0 || fillings == 0) return given;

  Grouping grouping = given;
  const uint64_t items = volume(launch.block);
  if (items < 128 || items % features.sub_group_size != 0) {
    grouping.group = good_group(range, features);
  }
  // The last filling leaves units idle, so there must be several. Likewise along the axis.
  constexpr uint32_t least_fillings = 2, least_groups = 4;
  grouping.axis = range[1] >= grouping.group[1] * most_copies * least_groups ? 1 : 0;
  const uint64_t room =
      std::min<uint64_t>(fillings / least_fillings,
                         range[grouping.axis] / grouping.group[grouping.axis] / least_groups);
  grouping.copies = std::bit_floor(std::clamp<uint64_t>(room, 1, most_copies));
  if (grouping.copies == 1) grouping.axis = 0;
  grouping.is_padded = grouping != given;
  const Size grid = grouping.grid(range);
  return std::ranges::equal(grid, features.most_groups, std::less_equal{}) ? grouping : given;
}

}  // namespace

Size range_of(const Launch& launch) {
  Size range{};
  std::ranges::transform(launch.block, launch.grid, range.begin(), std::multiplies{});
  return range;
}

Size Grouping::grid(const Size& range) const {
  Size groups{};
  for (uint32_t each = 0; each < 3; ++each) {
    groups[each] = DIV_ROUND_UP(range[each], group[each] * (each == axis ? copies : 1));
  }
  return groups;
}

Variant::Variant(const Launch& launch, const Interests& interests, const Features& features)
    : work_group(launch.block),
      grouping(choose_grouping(launch, interests.most_copies, features)),
      variable_local_bytes(align(launch.variable_local_bytes, local_step)) {
  for (const uint32_t offset : interests.pitches) {
    if (offset < launch.arguments.size() &&
        std::to_integer<int>(launch.arguments[offset]) % 4 == 0) {
      multiples_of_four.push_back(offset);
    }
  }
  std::vector<const Resource*> regions;
  for (const GlobalBinding& global : launch.globals) {
    const Resource* resource = global.address.resource;
    if (!resource) continue;
    has_small_buffers &= resource->size() <= INT32_MAX;
    const uint32_t region = std::ranges::find(regions, resource) - regions.begin();
    if (!global.argument_offset || region == PointerArgument::most_regions) continue;
    if (region == regions.size()) regions.push_back(resource);
    uint64_t address = 0;
    std::memcpy(&address, &launch.arguments[*global.argument_offset], sizeof address);
    pointers.push_back(
        {*global.argument_offset, region, address % PointerArgument::alignment == 0});
  }
}

}  // namespace trefoil::device::vulkan
