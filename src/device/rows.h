#pragma once

#include <cstdint>

#include "device/stream.h"

namespace trefoil::device {

// A box in two linear places, as the fewest runs of bytes that are contiguous in both.
class Rows {
 public:
  Rows(const Place& to, const Place& from, const Extent& size) : to_(to), from_(from), size_(size) {
    if (size_[1] == 1 || (to.row_pitch == size_[0] && from.row_pitch == size_[0])) {
      size_ = {size_[0] * size_[1], 1, size_[2]};
      if (to.slice_pitch == size_[0] && from.slice_pitch == size_[0]) {
        size_ = {size_[0] * size_[2], 1, 1};
      }
    }
  }

  uint64_t count() const { return size_[1] * size_[2]; }
  uint64_t length() const { return size_[0]; }
  Address to(uint64_t row) const { return at(to_, row); }
  Address from(uint64_t row) const { return at(from_, row); }
  // A box of the same bytes, with the places' pitches.
  const Extent& size() const { return size_; }

 private:
  Address at(const Place& place, uint64_t row) const {
    return place.address + (row % size_[1] * place.row_pitch + row / size_[1] * place.slice_pitch);
  }

  Place to_;
  Place from_;
  Extent size_;
};

}  // namespace trefoil::device
