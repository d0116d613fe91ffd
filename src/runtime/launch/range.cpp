#include "runtime/launch/range.h"

#include <algorithm>
#include <bit>

#include "program/kernel_info.h"
#include "runtime/objects/device.h"
#include "runtime/program/device_code.h"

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

std::array<uint64_t, 3> most_groups(const Range& range, const device::Caps& caps) {
  constexpr uint64_t narrow_limit = uint64_t{1} << 31;
  const bool wide = caps.wide_ids;
  uint64_t left = wide ? uint64_t{1} << 62 : narrow_limit - 1;
  std::array<uint64_t, 3> most{};
  for (size_t axis = 0; axis < 3; ++axis) {
    most[axis] = std::min({uint64_t{caps.max_grid[axis]}, left, range.group_count(axis)});
    if (!wide) most[axis] = std::min(most[axis], narrow_limit / range.local[axis]);
    if (most[axis] != 1) left /= most[axis];
  }
  return most;
}

// The largest group that has as many sub-groups as the kernel requires and suits the range. Where
// there is none, one that the launch will refuse with the reason.
std::array<uint64_t, 3> group_of_sub_groups(const Range& range, const compiler::KernelInfo& kernel,
                                            const device::ComputeState& state,
                                            const Device& device) {
  const uint64_t size = state.limits().preferred_simd_size;
  const uint64_t most =
      std::min<uint64_t>(kernel.required_sub_group_count * size, state.limits().max_threads);
  const auto fits = [&](size_t axis, uint64_t side) {
    return range.global[axis] % side == 0 && side <= device.limits().max_group_sizes[axis];
  };
  for (uint64_t items = most; items + size > most && items > 0; --items) {
    for (uint64_t x = items; x > 0; --x) {
      if (items % x != 0 || !fits(0, x)) continue;
      for (uint64_t y = items / x; y > 0; --y) {
        if (items / x % y == 0 && fits(1, y) && fits(2, items / x / y))
          return {x, y, items / x / y};
      }
    }
  }
  return {most, 1, 1};
}

}  // namespace

bool allows_partial_groups(const compiler::KernelInfo& kernel, const Device& device) {
  return !kernel.uniform_work_groups && device.features().non_uniform_groups;
}

std::array<uint64_t, 3> choose_group_size(const Range& range, KernelCode& code,
                                          const Device& device) {
  const compiler::KernelInfo& kernel = code.info();
  if (kernel.required_group_size[0] != 0) return kernel.required_group_size;
  std::array<uint64_t, 3> local{1, 1, 1};
  if (range.empty()) return local;

  if (kernel.required_sub_group_count != 0) {
    return group_of_sub_groups(range, kernel, code.general_state(), device);
  }

  const Limits& limits = device.limits();
  uint64_t left =
      std::min({wanted_group_items(range, device), limits.max_group_size, code.largest_group()});
  // A GPU's caches favour tiles, and a CPU's long rows.
  const bool tiles = !device.is_cpu() && range.global[1] % 8 == 0;
  const uint64_t widest = std::min({left, limits.max_group_sizes[0], tiles ? 32 : left});
  const uint64_t width = range.global[0];
  local[0] = largest_power_of_two_dividing(width, widest);
  if (local[0] < least_good_width) {
    // Partial groups are launches of their own, which cost a CPU more than an odd but wide group.
    const uint64_t divisor = largest_divisor(width, widest);
    const bool divides_well = device.is_cpu() && divisor >= std::max(least_good_width, widest / 8);
    const bool partial = width > widest && !divides_well && allows_partial_groups(kernel, device);
    local[0] = partial ? widest : divisor;
  }
  for (size_t axis = 1; axis < range.dimensions; ++axis) {
    left /= local[axis - 1];
    const uint64_t limit = std::min(left, limits.max_group_sizes[axis]);
    local[axis] = largest_power_of_two_dividing(range.global[axis], limit);
    if (local[0] * local[axis] < least_good_width) {
      local[axis] = largest_divisor(range.global[axis], limit);
    }
  }
  return local;
}

bool is_whole(const Range& range, const device::Caps& caps) {
  const std::array<uint64_t, 3> most = most_groups(range, caps);
  for (size_t axis = 0; axis < 3; ++axis) {
    if (range.offset[axis] != 0 || most[axis] * range.local[axis] != range.global[axis]) {
      return false;
    }
  }
  return true;
}

void for_each_piece(const Range& range, const device::Caps& caps, bool in_order,
                    const std::function<void(const Piece&)>& visit) {
  std::array<uint64_t, 3> most = most_groups(range, caps);
  for (size_t axis = 0; in_order && axis < 2; ++axis) {
    // Once an axis is cut, a piece must not go on into the next row or plane.
    if (most[axis] * range.local[axis] != range.global[axis]) most[axis + 1] = most[2] = 1;
  }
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
