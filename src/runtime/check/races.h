#pragma once

// Each granule of memory remembers its last plain write and two other accesses. A new access races
// with one of those unless something orders the two: being of one work-item, a barrier between
// them, or atomics. Of those only this much is followed: the earlier work-item has since written an
// atomic, and the later one has looked at one. That errs towards silence.

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "lower/check/catalog.h"
#include "runtime/check/extents.h"
#include "runtime/check/work_items.h"

namespace trefoil::check {

// Zeros that take memory only where they are touched.
class SparseMemory {
 public:
  // Throws std::bad_alloc. `touches` is a guess at how many places will be touched.
  SparseMemory(size_t bytes, uint64_t touches);

  template <typename Element>
  Element* as() const {
    return static_cast<Element*>(memory_.get());
  }

 private:
  struct Unmap {
    size_t bytes;
    void operator()(void* memory) const;
  };

  std::unique_ptr<void, Unmap> memory_;
};

// One work-item's access.
struct Touch {
  WorkItem item;
  uint64_t address;
  uint64_t digest;  // Stands for what a store writes.
};

// The earlier of two accesses.
struct Rival {
  uint32_t site = 0;
  WorkItem item;
  bool lacks_fence = false;  // A barrier lies between them, but not for that memory.
};

class RaceFinder {
  struct Cell {
    uint64_t write;
    std::array<uint64_t, 2> others;
  };
  // By whether the memory is local: what came before this time is ordered.
  using Fences = std::array<uint64_t, 2>;

 public:
  // What a thread knows of the work-group that it is running. Time goes on at each barrier, and for
  // a work-item also at each atomic that it writes.
  class Group {
    friend RaceFinder;

    uint64_t now_ = 0;
    uint64_t latest_ = 0;  // Of any work-item.
    uint64_t last_barrier_ = 0;
    Fences fences_{};
    std::vector<Fences> sub_group_fences_;
    uint32_t sub_group_size_ = 0;
    bool some_have_acquired_ = false;
    bool all_have_acquired_ = false;
    std::vector<Cell> local_;
  };

  RaceFinder(const lower::CheckCatalog& catalog, const Extents& extents, const Range& range);

  bool watches(const Extent& extent) const;

  void begin(Group& group) const;
  static void pass_barrier(Group& group, const lower::CheckSite& barrier);
  static void pass_sub_group_barrier(Group& group, const lower::CheckSite& barrier,
                                     uint32_t sub_group, uint32_t size);
  void touch(Group& group, uint32_t site, std::span<const Touch> touches,
             const std::function<void(const Touch&, const Rival&)>& found);

 private:
  // Buffers that overlap, of which the kernel may write one.
  struct Region {
    uint64_t start = 0;
    uint64_t end = 0;
    unsigned shift = 0;
    SparseMemory cells;
  };
  struct ItemState {
    uint32_t released;  // The time after its last write of an atomic.
    uint32_t has_acquired;
  };
  // An access is one word. From the lowest bit: the digest, the site, the time, the work-item's
  // number in its group, and the group.
  struct Format {
    unsigned time_shift = 0;
    unsigned item_shift = 0;
    unsigned local_bits = 0;
    uint64_t last_time = 0;

    uint32_t site_of(uint64_t record) const;
    uint64_t time_of(uint64_t record) const { return record >> time_shift & last_time; }
    uint64_t number_of(uint64_t record) const { return record >> item_shift; }
    WorkItem item_of(uint64_t record) const;
  };
  template <bool local>
  class Visit;

  void find_regions(const Extents& extents, uint64_t work_items);

  std::span<const lower::CheckSite> sites_;
  std::vector<Region> regions_;
  unsigned local_shift_ = 0;
  size_t local_cells_ = 0;
  bool others_may_write_ = false;
  Format format_;
  // Only if the kernel looks at atomics. The second has the time up to which each group has
  // released all that it did.
  std::optional<SparseMemory> items_;
  std::optional<SparseMemory> groups_;
};

}  // namespace trefoil::check
