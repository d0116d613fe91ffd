#include "runtime/check/checked_launch.h"

#include <atomic>
#include <bit>
#include <bitset>
#include <cstdio>
#include <cstring>
#include <map>
#include <mutex>
#include <thread>

#include "nir/probe.h"
#include "runtime/check/reports.h"
#include "runtime/objects/context.h"
#include "runtime/program/device_code.h"
#include "util/settings.h"

namespace trefoil {
namespace {

using namespace check;
using lower::CheckSite;
using Kind = CheckSite::Kind;

constexpr uint32_t largest_group = 1024;

// What one thread keeps while it runs a part of the launch.
struct Worker {
  explicit Worker(const Range& range) : items(range) {}

  WorkItems items;
  Findings findings;
  Extents::Memo memo;
  Extents::Verdict last_verdict;
  std::array<Touch, ProbeLanes::most> touches{};

  // The rest is of the group that it is running, if the kernel runs in groups.
  uint64_t group = UINT64_MAX;
  uint32_t group_size = 0;
  std::bitset<largest_group> arrived;
  uint32_t arrivals = 0;
  uint32_t yet_to_leave = 0;
  std::vector<uint8_t> unwritten_bits;  // Of local memory.
  RaceFinder::Group clocks;
};

// The lanes of one call.
struct Call {
  const CheckSite& site;
  uint32_t number;
  ProbeLanes& lanes;
  uint64_t active;

  uint64_t first(unsigned lane) const { return lanes.operands[1][lane]; }
  uint64_t second(unsigned lane) const { return lanes.operands[2][lane]; }
};

}  // namespace

class CheckedLaunch::State {
 public:
  State(KernelCode& code, const Range& range, std::span<const std::byte> arguments,
        std::span<const device::GlobalBinding> globals, std::span<const uint64_t> local_sizes)
      : code_(code),
        catalog_(code.lowered().checks),
        range_(range),
        extents_(code, arguments, globals, local_sizes),
        block_(arguments.begin(), arguments.end()) {
    if (checks_.races) races_.emplace(catalog_, extents_, range);
    block_.resize(catalog_.block_size);
    for (uint32_t object = 0; object < catalog_.objects.size(); ++object) {
      store(catalog_.facts_offset + object * sizeof(lower::ObjectFacts), facts_of(object));
    }
    for (const lower::IndexLimit& limit : catalog_.limits) {
      store(limit.offset, limit.access.valid_indices(facts_of(limit.object)));
    }
    for (uint32_t site = 0; site < catalog_.sites.size(); ++site) {
      store(catalog_.sites[site].entry_offset, ProbeEntry{answer, this, site});
    }
  }

  std::span<std::byte> block() { return block_; }

  void report(const Context* context) {
    if (lacked_memory_) throw std::bad_alloc();
    Findings findings;
    for (const auto& [thread, worker] : workers_) findings.add(worker.findings);
    for (Report& report : write_reports(code_, range_, findings)) {
      if (!code_.note_report(report.place)) continue;
      std::fputs(report.text.c_str(), stderr);
      report.text.pop_back();
      if (context != nullptr && context->on_error()) context->on_error()(report.text.c_str());
    }
  }

 private:
  template <typename Value>
  void store(size_t offset, const Value& value) {
    std::memcpy(&block_[offset], &value, sizeof value);
  }

  uint32_t shadow_distance(uint32_t object) const {
    const bool is_own = object < catalog_.objects.size() &&
                        catalog_.objects[object].kind == lower::CheckedObject::Kind::own;
    return is_own ? lower::shadow_distance(catalog_.objects[object].size) : 0;
  }

  lower::ObjectFacts facts_of(uint32_t object) const {
    const Extent extent = extents_[object];
    return {extent.before, extent.size, extent.writable ? extent.size : 0, shadow_distance(object),
            races_ && races_->watches(extent)};
  }

  // A thread may go back and forth between launches.
  Worker& own_worker() {
    thread_local uint64_t last_launch = 0;
    thread_local Worker* last_worker = nullptr;
    if (last_launch != serial_) {
      const std::lock_guard lock(mutex_);
      last_worker = &workers_.try_emplace(std::this_thread::get_id(), range_).first->second;
      last_launch = serial_;
    }
    return *last_worker;
  }

  void begin_group(Worker& worker, uint64_t group) {
    worker.group = group;
    worker.group_size = worker.items.size_of_group(group);
    if (checks_.uninitialised)
      worker.unwritten_bits.assign(extents_.local_bytes() + sizeof(uint64_t), UINT8_MAX);
    if (races_) races_->begin(worker.clocks);
  }

  template <typename Visit>
  static void for_each_lane(const Call& call, Visit visit) {
    for (uint64_t rest = call.active; rest != 0; rest &= rest - 1) visit(std::countr_zero(rest));
  }

  template <typename Visit>
  static void for_each_item(Worker& worker, const Call& call, Visit visit) {
    for_each_lane(
        call, [&](unsigned lane) { visit(lane, worker.items.find(call.lanes.operands[0][lane])); });
  }

  // No exception can pass through a kernel.
  static void answer(const ProbeEntry& entry, ProbeLanes& lanes, uint64_t active) noexcept {
    State& state = *static_cast<State*>(entry.context);
    const auto number = static_cast<uint32_t>(entry.number);
    try {
      if (active != 0) state.answer({state.catalog_.sites[number], number, lanes, active});
    } catch (const std::bad_alloc&) {
      state.lacked_memory_ = true;
      lanes.results.fill(0);
    }
  }

  void answer(const Call& call) {
    Worker& worker = own_worker();
    const unsigned leader = std::countr_zero(call.active);
    if (catalog_.runs_in_groups) {
      const uint64_t group = worker.items.find(call.lanes.operands[0][leader]).group;
      if (group != worker.group) begin_group(worker, group);
    }
    switch (call.site.kind) {
      case Kind::overrun: return note_overrun(worker, call);
      case Kind::locate: return locate(worker, call);
      case Kind::declare: return extents_.declare(call.site.object, call.first(leader));
      case Kind::touch: return touch(worker, call);
      case Kind::read_shadow:
      case Kind::write_shadow:
      case Kind::clear_shadow: return reach_shadow(worker, call);
      case Kind::unwritten_use: return note_unwritten_use(worker, call);
      case Kind::arrive: return arrive(worker, call);
      case Kind::leave: return leave(worker, call);
      case Kind::sub_group_barrier: return pass_sub_group_barrier(worker, call);
    }
  }

  void note_overrun(Worker& worker, const Call& call) {
    if (!checks_.bounds) return;
    for_each_item(worker, call, [&](unsigned lane, WorkItem item) {
      const uint32_t object =
          call.site.object != Extents::none ? call.site.object : call.second(lane);
      const Extent extent = extents_[object];
      worker.findings.add(
          {call.number, item, object, extent, extent.start + extent.before + call.first(lane)});
    });
  }

  void locate(Worker& worker, const Call& call) {
    Extents::Verdict& verdict = worker.last_verdict;
    for_each_lane(call, [&](unsigned lane) {
      const uint64_t address = call.first(lane);
      if (verdict.extent.holds(call.second(lane), 1) && verdict.extent.allows(address, call.site)) {
        verdict.is_good = true;
      } else {
        verdict = extents_.judge(address, call.second(lane), call.site, worker.memo);
      }
      call.lanes.results[lane] = verdict.is_good ? 1 + shadow_distance(verdict.object) : 0;
      if (verdict.is_good || !checks_.bounds) return;
      worker.findings.add({call.number, worker.items.find(call.lanes.operands[0][lane]),
                           verdict.object, verdict.extent, address});
    });
  }

  void touch(Worker& worker, const Call& call) {
    const bool has_value = call.site.writes && call.site.order != CheckSite::Order::atomic;
    size_t count = 0;
    for_each_item(worker, call, [&](unsigned lane, WorkItem item) {
      worker.touches[count++] = {item, call.first(lane), has_value ? call.second(lane) : 0};
    });
    const auto note = [&](const Touch& touch, const Rival& rival) {
      const uint32_t object =
          call.site.object != Extents::none ? call.site.object : extents_.object_at(touch.address);
      const Extent extent = object != Extents::none ? extents_[object] : Extent{touch.address};
      worker.findings.add({call.number, touch.item, object, extent, touch.address, rival});
    };
    races_->touch(worker.clocks, call.number, {worker.touches.data(), count}, std::cref(note));
  }

  // A whole word is read, and the kernel takes the bytes that it wants of that.
  static void reach_shadow(Worker& worker, const Call& call) {
    const size_t bytes = call.site.bytes;
    const Kind kind = call.site.kind;
    uint8_t* const all = worker.unwritten_bits.data();
    for_each_lane(call, [&](unsigned lane) {
      const uint64_t address = call.first(lane);
      uint64_t& result = call.lanes.results[lane] = 0;
      if (!Extent{address}.is_local()) return;
      uint8_t* bits = all + static_cast<uint32_t>(address);
      if (kind == Kind::read_shadow) {
        std::memcpy(&result, bits, sizeof result);
      } else if (kind == Kind::write_shadow) {
        std::memcpy(bits, &call.lanes.operands[2][lane], bytes);
      } else {
        std::memset(bits, 0, bytes);
      }
    });
  }

  static void note_unwritten_use(Worker& worker, const Call& call) {
    for_each_item(worker, call, [&](unsigned lane, WorkItem item) {
      worker.findings.add(
          {.site = call.number, .item = item, .source = static_cast<uint32_t>(call.first(lane))});
    });
  }

  void arrive(Worker& worker, const Call& call) const {
    worker.arrivals += std::popcount(call.active);
    if (!checks_.barriers) return;
    for_each_item(worker, call, [&](unsigned, WorkItem item) { worker.arrived.set(item.local); });
  }

  // `arrived` counts from `first`.
  template <size_t most>
  static void require_all(Worker& worker, const Call& call, const std::bitset<most>& arrived,
                          uint32_t first, uint32_t expected) {
    if (arrived.count() == expected) return;
    const auto first_with = [&](bool value) {
      uint32_t index = 0;
      while (arrived[index] != value) ++index;
      return WorkItem{worker.group, first + index};
    };
    worker.findings.add({.site = call.number,
                         .item = first_with(true),
                         .rival = {.item = first_with(false)},
                         .arrived = static_cast<uint32_t>(arrived.count()),
                         .expected = expected});
  }

  // The first to leave does so after all that come have arrived. It may be at the next barrier
  // before the last has left.
  void leave(Worker& worker, const Call& call) const {
    const bool is_first = worker.yet_to_leave == 0;
    if (is_first) worker.yet_to_leave = std::exchange(worker.arrivals, 0);
    worker.yet_to_leave -= std::popcount(call.active);
    if (!is_first) return;
    if (checks_.barriers) require_all(worker, call, worker.arrived, 0, worker.group_size);
    worker.arrived.reset();
    if (races_) RaceFinder::pass_barrier(worker.clocks, call.site);
  }

  // A sub-group is one vector.
  void pass_sub_group_barrier(Worker& worker, const Call& call) const {
    const unsigned leader = std::countr_zero(call.active);
    const uint32_t size = call.first(leader);
    const uint32_t first = worker.items.find(call.lanes.operands[0][leader]).local - leader;
    if (checks_.barriers) {
      require_all(worker, call, std::bitset<ProbeLanes::most>(call.active), first,
                  std::min(size, worker.group_size - first));
    }
    if (races_) RaceFinder::pass_sub_group_barrier(worker.clocks, call.site, first / size, size);
  }

  static inline std::atomic<uint64_t> launches = 0;

  const Checks checks_ = settings().checks;
  const uint64_t serial_ = ++launches;
  KernelCode& code_;
  const lower::CheckCatalog& catalog_;
  const Range range_;
  Extents extents_;
  std::optional<RaceFinder> races_;
  std::vector<std::byte> block_;
  std::mutex mutex_;
  std::map<std::thread::id, Worker> workers_;
  std::atomic<bool> lacked_memory_ = false;
};

CheckedLaunch::CheckedLaunch(KernelCode& code, const Range& range, std::span<const std::byte> block,
                             std::span<const device::GlobalBinding> globals,
                             std::span<const uint64_t> local_sizes)
    : state_(std::make_unique<State>(code, range, block, globals, local_sizes)) {}

CheckedLaunch::~CheckedLaunch() = default;

std::span<std::byte> CheckedLaunch::block() { return state_->block(); }

void CheckedLaunch::report(const Context* context) { state_->report(context); }

}  // namespace trefoil
