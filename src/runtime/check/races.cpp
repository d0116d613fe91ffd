#include "runtime/check/races.h"

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <new>
#include <utility>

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

SparseMemory::SparseMemory(size_t bytes, uint64_t touches) : memory_(nullptr, {bytes}) {
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  memory_.reset(memory);
  // Most of a large launch's time would go to page faults, and of a small one's to huge pages.
  constexpr uint64_t many = 1 << 14;
  if (touches >= many) madvise(memory, bytes, MADV_HUGEPAGE);
}

void SparseMemory::Unmap::operator()(void* memory) const { munmap(memory, bytes); }

uint32_t RaceFinder::Format::site_of(uint64_t record) const {
  return ((record & ((uint64_t{1} << time_shift) - 1)) >> digest_bits) - 1;
}

WorkItem RaceFinder::Format::item_of(uint64_t record) const {
  const uint64_t number = number_of(record);
  return {number >> local_bits, static_cast<uint32_t>(number & ((1U << local_bits) - 1))};
}

// The accesses of one site to local memory, or to global memory. It copies what it needs, so that
// the compiler need not fear that a cell is one of those.
template <bool local>
class RaceFinder::Visit {
 public:
  Visit(const RaceFinder& finder, Group& group, uint32_t site)
      : finder_(finder),
        group_(group),
        site_(finder.sites_[site]),
        format_(finder.format_),
        site_bits_(uint64_t{site + 1} << digest_bits),
        fence_(group.fences_[local]),
        states_(finder.items_ ? finder.items_->as<ItemState>() : nullptr),
        has_other_orders_(states_ != nullptr || group.sub_group_size_ != 0),
        is_exclusive_(site_.writes && !acts_as_atomic(site_, local)),
        looks_at_others_(site_.writes || finder.others_may_write_) {
    if (local) memory_ = {local_pointer_tag, finder.local_shift_, group.local_};
  }

  // Returns the record of an access that it races with, or zero.
  uint64_t touch(const Touch& touch) {
    number_ = touch.item.group << format_.local_bits | touch.item.local;
    const uint64_t released = states_ != nullptr ? states_[number_].released : 0;
    const uint64_t time = std::min(std::max(group_.now_, released), format_.last_time);
    record_ = number_ << format_.item_shift | time << format_.time_shift | site_bits_;
    if (is_exclusive_) record_ |= fold(touch.digest);
    if (!local && (touch.address - memory_.start) >> memory_.shift >= memory_.cells.size()) {
      find_region(touch.address);
    }

    // Only whole granules, should the access be less aligned than it says.
    const auto [start, shift, cells] = memory_;
    const uint64_t offset = touch.address - start;
    const uint64_t end = std::min<uint64_t>((offset + site_.bytes) >> shift, cells.size());
    uint64_t rival = 0;
    for (uint64_t cell = (offset + (1U << shift) - 1) >> shift; cell < end; ++cell) {
      const uint64_t found = find_rival(cells[cell]);
      if (rival == 0) rival = found;
    }
    if (states_ != nullptr && site_.order != Order::plain) synchronise(touch.item.group, time);
    return rival;
  }

 private:
  void find_region(uint64_t address) {
    memory_ = {};
    for (const auto& [start, end, shift, cells] : finder_.regions_) {
      if (address < start || address >= end) continue;
      memory_ = {start, shift, {cells.template as<Cell>(), (end - start) >> shift}};
    }
  }

  // No other thread sees local memory.
  static uint64_t get(uint64_t& slot) { return local ? slot : read(slot); }
  uint64_t replace(uint64_t& slot) const {
    return local ? std::exchange(slot, record_) : std::atomic_ref(slot).exchange(record_);
  }

  // Each notes itself before it looks, so that of two at once at least one sees the other.
  uint64_t find_rival(Cell& cell) const {
    if (is_exclusive_) {
      const uint64_t write = replace(cell.write);
      const bool is_same_value = ((write ^ record_) & digest_mask) == 0;
      if (!is_same_value && races_with(write)) return write;
    } else {
      keep(cell);
      if (const uint64_t write = get(cell.write); races_with(write)) return write;
    }
    if (!looks_at_others_) return 0;
    for (uint64_t& slot : cell.others) {
      if (const uint64_t other = get(slot); races_with(other)) return other;
    }
    return 0;
  }

  // Two that are not ordered are enough, since no later access follows from both unless a barrier
  // does. Two from different groups are better still.
  void keep(Cell& cell) const {
    const uint64_t first = get(cell.others[0]);
    const uint64_t second = get(cell.others[1]);
    if (first == record_ || second == record_) return;
    const bool is_other_kind = looks_at_others_ && first != 0 && second == 0 &&
                               finder_.sites_[format_.site_of(first)].writes != site_.writes;
    if (!is_other_kind && is_ordered(first)) {
      replace(cell.others[0]);
    } else if (is_ordered(second) ||
               (!local && share_group(first, second) && !share_group(first, record_))) {
      replace(cell.others[1]);
    }
  }

  bool share_group(uint64_t one, uint64_t other) const {
    return local || format_.number_of(one ^ other) >> format_.local_bits == 0;
  }

  bool is_ordered(uint64_t record) const {
    if (record == 0 || format_.number_of(record) == number_) return true;
    // Once time has run out, nothing says that the record is not old.
    const uint64_t time =
        format_.time_of(record) == format_.last_time ? 0 : format_.time_of(record);
    if (time < fence_ && share_group(record, record_)) return true;
    return has_other_orders_ && (follows_in_sub_group(record, time) || has_acquired(record, time));
  }

  bool follows_in_sub_group(uint64_t record, uint64_t time) const {
    const uint32_t size = group_.sub_group_size_;
    if (size == 0 || !share_group(record, record_)) return false;
    const uint32_t own = format_.item_of(record_).local / size;
    return format_.item_of(record).local / size == own &&
           time < group_.sub_group_fences_[own][local];
  }

  bool has_acquired(uint64_t record, uint64_t time) const {
    return states_ != nullptr &&
           (states_[number_].has_acquired != 0 || group_.all_have_acquired_) &&
           (time < read(states_[format_.number_of(record)].released) ||
            time < read(finder_.groups_->as<uint64_t>()[format_.item_of(record).group]));
  }

  bool races_with(uint64_t record) const {
    return !is_ordered(record) && conflict(site_, finder_.sites_[format_.site_of(record)], local);
  }

  void synchronise(uint64_t group, uint64_t time) const {
    if (site_.writes) {
      std::atomic_ref(states_[number_].released).store(time + 1);
      group_.latest_ = std::max(group_.latest_, time + 1);
      if (group_.now_ != 0)
        std::atomic_ref(finder_.groups_->as<uint64_t>()[group]).store(group_.now_);
    }
    if (site_.result_is_used && acts_as_atomic(site_, local)) {
      states_[number_].has_acquired = 1;
      group_.some_have_acquired_ = true;
    }
  }

  const RaceFinder& finder_;
  Group& group_;
  const CheckSite site_;
  const Format format_;
  const uint64_t site_bits_;
  const uint64_t fence_;
  ItemState* const states_;
  const bool has_other_orders_;
  const bool is_exclusive_;
  const bool looks_at_others_;
  struct {
    uint64_t start = 0;
    unsigned shift = 0;
    std::span<Cell> cells;
  } memory_;
  uint64_t number_ = 0;
  uint64_t record_ = 0;
};

RaceFinder::RaceFinder(const lower::CheckCatalog& catalog, const Extents& extents,
                       const Range& range)
    : sites_(catalog.sites) {
  const uint64_t groups = range.group_count(0) * range.group_count(1) * range.group_count(2);
  format_.local_bits = std::bit_width(range.local[0] * range.local[1] * range.local[2] - 1);
  format_.time_shift = digest_bits + std::bit_width(sites_.size());
  const unsigned item_bits = std::max<unsigned>(std::bit_width(groups - 1) + format_.local_bits, 1);
  if (format_.time_shift + item_bits >= 64) return;  // Such a launch would take days.
  format_.item_shift = 64 - item_bits;
  format_.last_time = (uint64_t{1} << std::min(format_.item_shift - format_.time_shift, 31U)) - 1;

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
  const uint64_t work_items = groups << format_.local_bits;
  if (acquires) {
    items_.emplace(work_items * sizeof(ItemState), work_items);
    groups_.emplace(groups * sizeof(uint64_t), groups);
  }
  find_regions(extents, work_items);
}

void RaceFinder::find_regions(const Extents& extents, uint64_t work_items) {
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
    regions_.push_back(
        {first->start, end, shift,
         SparseMemory((((end - first->start) >> shift) + 1) * sizeof(Cell), work_items)});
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

[[gnu::flatten]] void RaceFinder::touch(
    Group& group, uint32_t site, std::span<const Touch> touches,
    const std::function<void(const Touch&, const Rival&)>& found) {
  if (format_.item_shift == 0) return;
  const auto visit_all = [&](auto visit, bool local) {
    for (const Touch& touch : touches) {
      if (Extent{touch.address}.is_local() != local) continue;
      const uint64_t record = visit.touch(touch);
      if (record == 0) continue;
      const WorkItem item = format_.item_of(record);
      found(touch,
            {format_.site_of(record), item,
             item.group == touch.item.group && format_.time_of(record) < group.last_barrier_});
    }
  };
  if (sites_[site].local) visit_all(Visit<true>(*this, group, site), true);
  if (sites_[site].global) visit_all(Visit<false>(*this, group, site), false);
}

}  // namespace trefoil::check
