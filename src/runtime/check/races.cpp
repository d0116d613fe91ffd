#include "runtime/check/races.h"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <new>

#include "nir/pointer_tags.h"

namespace trefoil::check {
namespace {

using lower::CheckSite;
using Order = CheckSite::Order;

constexpr unsigned digest_bits = 10;
constexpr uint64_t digest_mask = (1U << digest_bits) - 1;
constexpr uint8_t widest_granule = 128;

// Numbers that differ only within ten neighbouring bits never fold alike.
uint64_t fold(uint64_t digest) {
  digest ^= digest >> 4 * digest_bits;
  digest ^= digest >> 2 * digest_bits;
  return (digest ^ digest >> digest_bits) & digest_mask;
}

bool is_touch(const CheckSite& site) { return site.kind == CheckSite::Kind::touch; }

// OpenCL 1.2 has no atomic loads and stores, and programs use volatile ones between groups in their
// place. In local memory they are rather the sign of code that expects lanes in lockstep.
bool acts_as_atomic(const CheckSite& site, bool local) {
  return site.order == Order::atomic || (site.order == Order::is_volatile && !local);
}

bool conflict(const CheckSite& one, const CheckSite& other, bool local) {
  if (!one.writes && !other.writes) return false;
  if (one.order == Order::plain || other.order == Order::plain) return true;
  return !acts_as_atomic(one, local) && !acts_as_atomic(other, local);
}

template <typename Number>
Number read(Number& shared) {
  return std::atomic_ref(shared).load();
}

}  // namespace

SparseMemory::SparseMemory(size_t bytes) : memory_(nullptr, {bytes}) {
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  memory_.reset(memory);
}

void SparseMemory::Unmap::operator()(void* memory) const { munmap(memory, bytes); }

// One access by one work-item.
class RaceFinder::Visit {
 public:
  Visit(const RaceFinder& finder, Group& group, uint32_t site, WorkItem item, bool local,
        uint64_t digest)
      : finder_(finder),
        group_(group),
        site_(finder.sites_[site]),
        item_(item),
        number_(item.group << finder.local_bits_ | item.local),
        local_(local),
        state_(finder.items_ ? finder.items_->as<ItemState>() + number_ : nullptr),
        time_(std::min(state_ ? std::max<uint64_t>(group.now_, state_->released) : group.now_,
                       finder.last_time_)),
        record_(number_ << finder.item_shift_ | time_ << finder.time_shift_ |
                uint64_t{site + 1} << digest_bits | (site_.writes ? fold(digest) : 0)) {}

  // Each notes itself before it looks, so that of two at once at least one sees the other.
  uint64_t find_rival(Cell& cell) const {
    const bool is_exclusive = site_.writes && !acts_as_atomic(site_, local_);
    const uint64_t first = read(cell.others[0]);
    const uint64_t second = read(cell.others[1]);
    uint64_t write = 0;
    if (is_exclusive) {
      write = replace(cell.write);
      if (((write ^ record_) & digest_mask) == 0) write = 0;  // Both write the same value.
    } else {
      if (first != record_ && second != record_) keep(cell, first, second);
      write = read(cell.write);
    }
    if (races_with(write)) return write;
    if (!site_.writes && !finder_.others_may_write_) return 0;
    for (const uint64_t other : {is_exclusive ? read(cell.others[0]) : first,
                                 is_exclusive ? read(cell.others[1]) : second}) {
      if (races_with(other)) return other;
    }
    return 0;
  }

  Rival rival(uint64_t record, uint64_t address) const {
    const WorkItem item = item_of(record);
    return {site_of(record), item, address,
            item.group == item_.group && time_of(record) < group_.last_barrier_};
  }

  void synchronise() const {
    if (state_ == nullptr || site_.order == Order::plain) return;
    if (site_.writes) {
      std::atomic_ref(state_->released).store(time_ + 1);
      group_.latest_ = std::max(group_.latest_, time_ + 1);
      if (group_.now_ != 0) {
        std::atomic_ref(finder_.groups_->as<uint64_t>()[item_.group]).store(group_.now_);
      }
    }
    if (site_.result_is_used && acts_as_atomic(site_, local_)) {
      state_->has_acquired = 1;
      group_.some_have_acquired_ = true;
    }
  }

 private:
  uint32_t site_of(uint64_t record) const {
    return ((record & ((uint64_t{1} << finder_.time_shift_) - 1)) >> digest_bits) - 1;
  }
  uint64_t time_of(uint64_t record) const {
    return record >> finder_.time_shift_ & finder_.last_time_;
  }
  WorkItem item_of(uint64_t record) const {
    const uint64_t number = record >> finder_.item_shift_;
    return {number >> finder_.local_bits_,
            static_cast<uint32_t>(number & ((1U << finder_.local_bits_) - 1))};
  }

  // No other thread sees local memory.
  uint64_t replace(uint64_t& slot) const {
    if (local_) return std::exchange(slot, record_);
    return read(slot) == record_ ? record_ : std::atomic_ref(slot).exchange(record_);
  }

  bool is_ordered(uint64_t record) const {
    const uint64_t number = record >> finder_.item_shift_;
    if (record == 0 || number == number_) return true;
    // Once time has run out, nothing says that the record is not old.
    const uint64_t time = time_of(record) == finder_.last_time_ ? 0 : time_of(record);
    const WorkItem item = item_of(record);
    if (item.group == item_.group) {
      if (time < group_.fences_[local_]) return true;
      const uint32_t size = group_.sub_group_size_;
      if (size != 0 && item.local / size == item_.local / size &&
          time < group_.sub_group_fences_[item.local / size][local_]) {
        return true;
      }
    }
    return state_ != nullptr && (state_->has_acquired != 0 || group_.all_have_acquired_) &&
           (time < read(finder_.items_->as<ItemState>()[number].released) ||
            time < read(finder_.groups_->as<uint64_t>()[item.group]));
  }

  bool races_with(uint64_t record) const {
    return !is_ordered(record) && conflict(site_, finder_.sites_[site_of(record)], local_);
  }

  // Two that are not ordered are enough, since no later access follows from both unless a barrier
  // does. Two from different groups are better still.
  void keep(Cell& cell, uint64_t first, uint64_t second) const {
    const bool is_other_kind = finder_.others_may_write_ && first != 0 && second == 0 &&
                               finder_.sites_[site_of(first)].writes != site_.writes;
    if (!is_other_kind && is_ordered(first)) {
      replace(cell.others[0]);
    } else if (is_ordered(second) || (item_of(first).group == item_of(second).group &&
                                      item_of(first).group != item_.group)) {
      replace(cell.others[1]);
    }
  }

  const RaceFinder& finder_;
  Group& group_;
  const CheckSite& site_;
  const WorkItem item_;
  const uint64_t number_;
  const bool local_;
  ItemState* const state_;
  const uint64_t time_;
  const uint64_t record_;
};

RaceFinder::RaceFinder(const lower::CheckCatalog& catalog, const Extents& extents,
                       const Range& range)
    : sites_(catalog.sites) {
  const uint64_t groups = range.group_count(0) * range.group_count(1) * range.group_count(2);
  local_bits_ = std::bit_width(range.local[0] * range.local[1] * range.local[2] - 1);
  time_shift_ = digest_bits + std::bit_width(sites_.size());
  const unsigned item_bits = std::max<unsigned>(std::bit_width(groups - 1) + local_bits_, 1);
  if (time_shift_ + item_bits >= 64) return;  // Such a launch would take days.
  item_shift_ = 64 - item_bits;
  last_time_ = (uint64_t{1} << std::min(item_shift_ - time_shift_, 31U)) - 1;

  uint8_t local_granule = widest_granule;
  bool acquires = false;
  for (const CheckSite& site : sites_) {
    if (!is_touch(site)) continue;
    if (site.local) local_granule = std::min(local_granule, site.granule);
    others_may_write_ |= site.writes && site.order != Order::plain;
    acquires |= site.result_is_used && acts_as_atomic(site, !site.global);
  }
  local_shift_ = std::countr_zero(local_granule);
  local_cells_ = extents.local_bytes() >> local_shift_;
  if (acquires) {
    items_.emplace((groups << local_bits_) * sizeof(ItemState));
    groups_.emplace(groups * sizeof(uint64_t));
  }
  find_regions(extents);
}

void RaceFinder::find_regions(const Extents& extents) {
  std::vector<Extent> buffers;
  for (uint32_t object = 0; object < extents.count(); ++object) {
    const Extent extent = extents[object];
    if (extent.is_global() && extent.start != 0 && extent.size != 0) buffers.push_back(extent);
  }
  std::ranges::sort(buffers, {}, &Extent::start);
  for (auto first = buffers.begin(), last = first; first != buffers.end(); first = last) {
    uint64_t end = first->start + 1;
    bool is_writable = false;
    for (; last != buffers.end() && last->start < end; ++last) {
      end = std::max(end, last->start + last->size);
      is_writable |= last->writable;
    }
    uint8_t granule = widest_granule;
    bool is_written = false;
    for (const CheckSite& site : sites_) {
      if (!is_touch(site) || !site.global) continue;
      const uint64_t start =
          site.object != Extents::none ? extents[site.object].start : first->start;
      if (start < first->start || start >= end) continue;
      granule = std::min(granule, site.granule);
      is_written |= site.writes;
    }
    if (!is_writable || !is_written) continue;
    // The application's own memory may be less aligned than the kernel says.
    const unsigned shift = std::countr_zero(first->start | granule);
    regions_.push_back({first->start, end, shift,
                        SparseMemory((((end - first->start) >> shift) + 1) * sizeof(Cell))});
  }
}

bool RaceFinder::watches(const Extent& extent) const {
  return std::ranges::any_of(regions_, [&](const Region& region) {
    return region.start <= extent.start && extent.start < region.end;
  });
}

void RaceFinder::begin(Group& group) const {
  std::vector<Cell> cells = std::move(group.local_);
  cells.assign(local_cells_, {});
  group = {};
  group.local_ = std::move(cells);
}

void RaceFinder::pass_barrier(Group& group, const CheckSite& barrier) {
  group.last_barrier_ = group.now_ = ++group.latest_;
  if (barrier.global) group.fences_[0] = group.now_;
  if (barrier.local) group.fences_[1] = group.now_;
  group.all_have_acquired_ = group.some_have_acquired_;
}

void RaceFinder::pass_sub_group_barrier(Group& group, const CheckSite& barrier, uint32_t sub_group,
                                        uint32_t size) {
  constexpr uint32_t largest_group = 1024;
  group.sub_group_size_ = size;
  group.sub_group_fences_.resize(largest_group / size);
  group.now_ = ++group.latest_;
  if (barrier.global) group.sub_group_fences_[sub_group][0] = group.now_;
  if (barrier.local) group.sub_group_fences_[sub_group][1] = group.now_;
  group.all_have_acquired_ = group.some_have_acquired_;
}

std::optional<Rival> RaceFinder::touch(Group& group, uint32_t site, WorkItem item, uint64_t address,
                                       uint64_t digest) {
  if (item_shift_ == 0) return std::nullopt;
  const bool local = Extent{address}.is_local();
  uint64_t start = local_pointer_tag;
  unsigned shift = local_shift_;
  std::span<Cell> cells = local ? group.local_ : std::span<Cell>();
  for (const Region& region : regions_) {
    if (address < region.start || address >= region.end) continue;
    start = region.start;
    shift = region.shift;
    cells = {region.cells.as<Cell>(), (region.end - start) >> shift};
  }

  const Visit visit(*this, group, site, item, local, digest);
  std::optional<Rival> rival;
  // Only whole granules, should the access be less aligned than it says.
  const uint64_t offset = address - start;
  const uint64_t end = std::min<uint64_t>((offset + sites_[site].bytes) >> shift, cells.size());
  for (uint64_t cell = (offset + (1U << shift) - 1) >> shift; cell < end; ++cell) {
    const uint64_t record = visit.find_rival(cells[cell]);
    if (record != 0 && !rival) [[unlikely]] {
      rival = visit.rival(record, start + (cell << shift));
    }
  }
  visit.synchronise();
  return rival;
}

}  // namespace trefoil::check
