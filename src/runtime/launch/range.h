#pragma once

#include <array>
#include <cstdint>
#include <functional>

#include "device/caps.h"

namespace trefoil {

class Device;
class KernelCode;

namespace compiler {
struct KernelInfo;
}

// The work-items of a launch. Unused dimensions have one.
struct Range {
  uint32_t dimensions = 1;
  std::array<uint64_t, 3> offset{};
  std::array<uint64_t, 3> global{1, 1, 1};
  std::array<uint64_t, 3> local{1, 1, 1};

  bool empty() const { return global[0] == 0 || global[1] == 0 || global[2] == 0; }
  uint64_t group_count(size_t axis) const {
    if (local[axis] == 1) return global[axis];  // Divisions are much of a short launch.
    return global[axis] / local[axis] + (global[axis] % local[axis] != 0);
  }
};

// Whether the last group along an axis may be smaller than the others.
bool allows_partial_groups(const compiler::KernelInfo& kernel, const Device& device);

// The group size for a range that the application gave none for.
std::array<uint64_t, 3> choose_group_size(const Range& range, KernelCode& code,
                                          const Device& device);

// Groups of one size that a device takes in one launch.
struct Piece {
  std::array<uint64_t, 3> first_group{};
  std::array<uint32_t, 3> groups{};
  std::array<uint32_t, 3> group_size{};
};

// Whether the range is one piece with no offset.
bool is_whole(const Range& range, const device::Caps& caps);
// With `in_order`, no piece has a group that comes before one of an earlier piece.
void for_each_piece(const Range& range, const device::Caps& caps, bool in_order,
                    const std::function<void(const Piece&)>& visit);

}  // namespace trefoil
