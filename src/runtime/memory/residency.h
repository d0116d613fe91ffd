#pragma once

#include <cstdint>
#include <functional>
#include <map>

namespace trefoil {

struct ByteRange {
  uint64_t begin;
  uint64_t end;
};

// Which copies of a memory object hold the current value of each byte. A copy is one bit of a set.
// Bytes that nothing has written yet are current everywhere.
class Residency {
 public:
  using Copies = uint64_t;

  explicit Residency(uint64_t size) : size_(size) {}

  // Calls `fetch(part, holders)` for each part of `range` that `copy` lacks. It gives the copies
  // that it brought up to date.
  void fetch_missing(ByteRange range, Copies copy,
                     const std::function<Copies(ByteRange, Copies)>& fetch);
  bool has(ByteRange range, Copies copy) const;
  void set_only_holder(ByteRange range, Copies copy);

 private:
  using Parts = std::map<uint64_t, Copies>;

  Parts::iterator split_at(uint64_t offset);

  uint64_t size_;
  Parts parts_{{0, ~Copies{0}}};  // By first byte.
};

}  // namespace trefoil
