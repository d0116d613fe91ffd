#include "runtime/check/work_items.h"

#include <algorithm>

namespace trefoil::check {

uint64_t WorkItems::extent(size_t axis, uint64_t first) const {
  return std::min(range_.local[axis], range_.global[axis] - first);
}

void WorkItems::find_row(uint64_t number) {
  row_ = {};
  uint64_t rest = number;
  uint64_t groups = 1;
  uint64_t items = 1;
  for (size_t axis = 0; axis < range_.dimensions; ++axis) {
    const uint64_t id = rest % range_.global[axis];
    rest /= range_.global[axis];
    const uint64_t local = id % range_.local[axis];
    row_.group += id / range_.local[axis] * groups;
    if (axis == 0) {
      row_start_ = number - local;
      row_length_ = extent(axis, id - local);
    } else {
      row_.local += local * items;
    }
    groups *= range_.group_count(axis);
    items *= extent(axis, id - local);
  }
}

std::array<uint64_t, 3> WorkItems::first_of(uint64_t group) const {
  std::array<uint64_t, 3> first{};
  for (size_t axis = 0; axis < 3; ++axis) {
    first[axis] = group % range_.group_count(axis) * range_.local[axis];
    group /= range_.group_count(axis);
  }
  return first;
}

uint32_t WorkItems::size_of_group(uint64_t group) const {
  const std::array<uint64_t, 3> first = first_of(group);
  return extent(0, first[0]) * extent(1, first[1]) * extent(2, first[2]);
}

std::array<uint64_t, 3> WorkItems::global_id(WorkItem item) const {
  std::array<uint64_t, 3> id = first_of(item.group);
  for (size_t axis = 0; axis < 3; ++axis) {
    const uint64_t size = extent(axis, id[axis]);
    id[axis] += range_.offset[axis] + item.local % size;
    item.local /= size;
  }
  return id;
}

}  // namespace trefoil::check
