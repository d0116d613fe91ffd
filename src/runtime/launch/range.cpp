#include "runtime/launch/range.h"

#include <algorithm>
#include <bit>

#include "program/kernel_info.h"
#include "runtime/objects/device.h"

namespace trefoil {
namespace {

// Fewer work-items than this along the first axis leave vector lanes idle.
constexpr uint64_t least_good_width = 16;

uint64_t largest_power_of_two_dividing(uint64_t size, uint64_t limit) {
  return std::min(size & -size, std::bit_floor(limit));
}

uint64_t largest_divisor(uint64_t size, uint64_t limit) {
  uint64_t divisor = std::min(size, limit);
  while (size % divisor != 0) --divisor;
  return divisor;
}

// A CPU compiles a kernel again for each group size, so it has only two: one whose groups cost
// little to start, and one that still gives every core some of a small range.
uint64_t wanted_group_items(const Range& range, const Device& device) {
  if (!device.is_cpu()) return 256;
  constexpr uint64_t large = 512;
  constexpr uint64_t small = 64;
  constexpr uint64_t groups_per_core = 8;
  const double items = 1.0 * range.global[0] * range.global[1] * range.global[2];
  return items >= 1.0 * large * groups_per_core * device.limits().compute_units ? large : small;
}

// Only lanepipe counts work-items and groups in more than 31 bits.
std::array<uint64_t, 3> most_groups(const Range& range, const gallium::Caps& caps) {
  constexpr uint64_t narrow_limit = uint64_t{1} << 31;
  const bool wide = caps.driver == gallium::Driver::lanepipe;
  uint64_t left = wide ? uint64_t{1} << 62 : narrow_limit - 1;
  std::array<uint64_t, 3> most{};
  for (size_t axis = 0; axis < 3; ++axis) {
    most[axis] = std::min({uint64_t{caps.max_grid[axis]}, left, range.group_count(axis)});
    if (!wide) most[axis] = std::min(most[axis], narrow_limit / range.local[axis]);
    left /= most[axis];
  }
  return most;
}

}  // namespace

bool allows_partial_groups(const compiler::KernelInfo& kernel, const Device& device) {
  return !kernel.uniform_work_groups && device.features().non_uniform_groups;
}

std::array<uint64_t, 3> choose_group_size(const Range& range, const compiler::KernelInfo& kernel,
                                          const Device& device) {
  if (kernel.required_group_size[0] != 0) return kernel.required_group_size;
  std::array<uint64_t, 3> local{1, 1, 1};
  if (range.empty()) return local;

  const Limits& limits = device.limits();
  uint64_t left = std::min(wanted_group_items(range, device), limits.max_group_size);
  // A GPU's caches favour tiles, and a CPU's long rows.
  const bool tiles = !device.is_cpu() && range.global[1] % 8 == 0;
  const uint64_t widest = std::min({left, limits.max_group_sizes[0], tiles ? 32 : left});
  const uint64_t width = range.global[0];
  local[0] = largest_power_of_two_dividing(width, widest);
  if (local[0] < least_good_width) {
    const bool partial = width > widest && allows_partial_groups(kernel, device);
    local[0] = partial ? widest : largest_divisor(width, widest);
  }
  for (size_t axis = 1; axis < 3; ++axis) {
    left /= local[axis - 1];
    const uint64_t limit = std::min(left, limits.max_group_sizes[axis]);
    local[axis] = largest_power_of_two_dividing(range.global[axis], limit);
    if (local[0] * local[axis] < least_good_width) {
      local[axis] = largest_divisor(range.global[axis], limit);
    }
  }
  return local;
}

bool is_whole(const Range& range, const gallium::Caps& caps) {
  const std::array<uint64_t, 3> most = most_groups(range, caps);
  for (size_t axis = 0; axis < 3; ++axis) {
    if (range.offset[axis] != 0 || most[axis] * range.local[axis] != range.global[axis]) {
      return false;
    }
  }
  return true;
}

void for_each_piece(const Range& range, const gallium::Caps& caps,
                    const std::function<void(const Piece&)>& visit) {
  const std::array<uint64_t, 3> most = most_groups(range, caps);
  Piece piece;
  const auto along = [&](size_t axis, const auto& inner) {
    const uint64_t local = range.local[axis];
    const uint64_t full_groups = range.global[axis] / local;
    uint64_t& first = piece.first_group[axis];
    for (first = 0; first < range.group_count(axis); first += piece.groups[axis]) {
      const bool full = first < full_groups;
      piece.groups[axis] = full ? std::min(most[axis], full_groups - first) : 1;
      piece.group_size[axis] = full ? local : range.global[axis] % local;
      inner();
    }
  };
  along(2, [&] { along(1, [&] { along(0, [&] { visit(piece); }); }); });
}

}  // namespace trefoil
