#include "runtime/check/extents.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstring>

#include "lower/arguments.h"
#include "runtime/program/device_code.h"
#include "util/settings.h"

namespace trefoil::check {
namespace {

using ObjectKind = lower::CheckedObject::Kind;

// Applications do write to what they have called read-only. Only the check that reports it stops
// that.
bool may_write(bool is_allowed) { return is_allowed || !settings().checks.bounds; }

bool is_writable(const svm::Allocation& allocation) {
  const svm::Request& request = allocation.request();
  return may_write(request.kind != svm::Kind::core || (request.flags & CL_MEM_READ_ONLY) == 0);
}

Extent extent_of(const svm::Allocation& allocation) {
  return {.start = reinterpret_cast<uintptr_t>(allocation.begin()),
          .size = allocation.request().size,
          .writable = is_writable(allocation)};
}

Extent extent_of(const device::GlobalBinding& global) {
  const uint64_t address = global.address.offset;
  if (global.size == global.unknown_size) {
    return {.size = uint64_t{1} << pointer_tag_shift, .before = address, .is_bounded = false};
  }
  const svm::AllocationPointer allocation = svm::find(global.address.host());
  return {address - global.bytes_before, global.bytes_before + global.size, global.bytes_before,
          may_write(global.written) && (!allocation || is_writable(*allocation))};
}

bool is_mapped(uint64_t address, uint64_t& known_page) {
  static const auto page_size = static_cast<uint64_t>(sysconf(_SC_PAGESIZE));
  const uint64_t page = address & -page_size;
  if (page == 0) return false;
  if (page != known_page && msync(device::Address{nullptr, page}.host(), 1, MS_ASYNC) != 0) {
    return false;
  }
  known_page = page;
  return true;
}

}  // namespace

Extents::Extents(KernelCode& code, std::span<const std::byte> block,
                 std::span<const device::GlobalBinding> globals,
                 std::span<const uint64_t> local_sizes)
    : local_bytes_(code.lowered().local_memory_size) {
  const lower::ArgumentLayout layout(code.info());
  const auto bound_at = [&](size_t offset) {
    const auto found = std::ranges::find(globals, offset, &device::GlobalBinding::argument_offset);
    return found != globals.end() ? extent_of(*found) : Extent{};
  };
  const auto of_argument = [&](size_t index) -> Extent {
    uint64_t value = 0;
    std::memcpy(&value, &block[layout.offsets[index]], sizeof value);
    if (code.info().arguments[index].kind == compiler::ArgumentKind::local_pointer) {
      if (value == 0) return {};
      local_bytes_ = std::max(local_bytes_, value - local_pointer_tag + local_sizes[index]);
      return {value, local_sizes[index]};
    }
    // A device address is in the block, and its buffer is bound without a place there.
    for (const device::GlobalBinding& global : globals) {
      if (value == 0 || global.argument_offset) continue;
      Extent extent = extent_of(global);
      extent.before = value - extent.start;
      if (extent.is_bounded && extent.before < extent.size) return extent;
    }
    return bound_at(layout.offsets[index]);
  };

  for (const lower::CheckedObject& object : code.lowered().checks.objects) {
    Extent extent{.size = object.size, .writable = !object.read_only};
    if (object.kind == ObjectKind::argument) extent = of_argument(object.place);
    if (object.kind == ObjectKind::stored) {
      extent.start =
          bound_at(offsetof(lower::HiddenArguments, program_storage)).start + object.place;
    }
    extents_.push_back(extent);
  }
  for (const device::GlobalBinding& global : globals) {
    const Extent extent = extent_of(global);
    const auto is_same = [&](const Extent& known) {
      return known.start == extent.start && known.size == extent.size;
    };
    if (extent.is_bounded && std::ranges::none_of(extents_, is_same)) extents_.push_back(extent);
  }
}

Extent Extents::operator[](uint32_t object) const {
  Extent& extent = extents_[object];
  return {std::atomic_ref(extent.start).load(std::memory_order_relaxed), extent.size, extent.before,
          extent.writable, extent.is_bounded};
}

void Extents::declare(uint32_t object, uint64_t address) {
  const std::atomic_ref start(extents_[object].start);
  if (start.load(std::memory_order_relaxed) != address) start.store(address);
}

uint32_t Extents::object_at(uint64_t address) const {
  for (uint32_t object = 0; object < count(); ++object) {
    const Extent extent = (*this)[object];
    if (extent.start != 0 && extent.holds(address, 1)) return object;
  }
  return none;
}

// Objects may overlap, and one may end where the next begins. So the access is good if any object
// that the pointer could belong to has room for it.
Extents::Verdict Extents::judge(uint64_t address, uint64_t pointer, const lower::CheckSite& site,
                                Memo& memo) const {
  for (const uint64_t clue : {pointer, address}) {
    Verdict blamed;
    const auto allows = [&](uint32_t object, const Extent& extent) {
      if (extent.start == 0 || !extent.holds(clue, 0)) return false;
      const bool is_good = extent.allows(address, site);
      if (is_good || blamed.extent.start == 0 || !blamed.extent.holds(clue, 1)) {
        blamed = {is_good, object, extent};
      }
      return is_good;
    };
    for (uint32_t object = 0; object < count(); ++object) {
      if (allows(object, (*this)[object])) return blamed;
    }
    if (!memo.allocation || !extent_of(*memo.allocation).holds(clue, 0)) {
      if (auto found = svm::find(device::Address{nullptr, clue}.host())) memo.allocation = found;
    }
    if (memo.allocation) allows(none, extent_of(*memo.allocation));
    if (blamed.extent.start != 0) return blamed;
  }
  return {.is_good = Extent{address}.is_global() && is_mapped(address, memo.mapped_page) &&
                     is_mapped(address + site.bytes - 1, memo.mapped_page)};
}

}  // namespace trefoil::check
