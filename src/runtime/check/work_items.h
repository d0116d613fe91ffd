#pragma once

#include <array>
#include <cstdint>

#include "runtime/launch/range.h"

namespace trefoil::check {

struct WorkItem {
  uint64_t group = 0;  // Counted with the first dimension running fastest.
  uint32_t local = 0;  // Likewise, in its group.
};

// Turns the numbers that probes pass into work-items. It is quick for neighbours in a row.
class WorkItems {
 public:
  explicit WorkItems(const Range& range) : range_(range) {}

  WorkItem find(uint64_t number) {
    if (number - row_start_ >= row_length_) find_row(number);
    return {row_.group, row_.local + static_cast<uint32_t>(number - row_start_)};
  }

  uint32_t size_of_group(uint64_t group) const;
  std::array<uint64_t, 3> global_id(WorkItem item) const;

 private:
  void find_row(uint64_t number);
  // The last group along an axis may be smaller.
  uint64_t extent(size_t axis, uint64_t first) const;
  std::array<uint64_t, 3> first_of(uint64_t group) const;

  const Range& range_;
  // The part of a row that lies in one group.
  uint64_t row_start_ = 0;
  uint64_t row_length_ = 0;
  WorkItem row_;
};

}  // namespace trefoil::check
