#include "runtime/memory/svm.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>

#include "runtime/memory/mirrored_bytes.h"
#include "util/made_once.h"
#include "util/object_mutex.h"

namespace trefoil::svm {
namespace {

using Allocations = std::map<const void*, AllocationPointer>;

struct Record {
  ObjectMutex mutex;
  Allocations allocations;
};

Record& record() {
  return made_once([] { return Record(); });
}

// The allocations lie between these, so most numbers are told from pointers with no lock.
std::atomic<uintptr_t> lowest = UINTPTR_MAX;
std::atomic<uintptr_t> highest = 0;

void note_bounds(const Allocations& allocations) {
  const auto start = [](const auto& entry) { return reinterpret_cast<uintptr_t>(entry.first); };
  if (allocations.empty()) {
    lowest = UINTPTR_MAX;
    highest = 0;
    return;
  }
  const auto& last = *allocations.rbegin();
  lowest = start(*allocations.begin());
  highest = start(last) + last.second->request().size;
}

}  // namespace

// With one byte more, the end of an array is never the start of any other memory.
Allocation::Allocation(Request request, std::shared_ptr<const MirroredBytes> mirrored)
    : request_(std::move(request)),
      mirrored_(std::move(mirrored)),
      begin_(mirrored_ ? mirrored_->begin()
                       : plain_.emplace(request_.size + 1, request_.alignment).data()) {}

const MirroredBytes* Allocation::mirrored_in(const Context& context) const {
  return mirrored_ && &mirrored_->buffer().context() == &context ? mirrored_.get() : nullptr;
}

void* allocate(Request request, std::shared_ptr<const MirroredBytes> mirrored) {
  const auto allocation =
      std::make_shared<const Allocation>(std::move(request), std::move(mirrored));
  const std::lock_guard lock(record().mutex);
  record().allocations.emplace(allocation->begin(), allocation);
  note_bounds(record().allocations);
  return allocation->begin();
}

bool free(const Allocation& allocation) {
  // It outlasts the lock: the end of a context calls the application.
  Allocations::node_type removed;
  const std::lock_guard lock(record().mutex);
  removed = record().allocations.extract(allocation.begin());
  note_bounds(record().allocations);
  return !removed.empty();
}

AllocationPointer find(const void* pointer) {
  const auto address = reinterpret_cast<uintptr_t>(pointer);
  if (address < lowest || address > highest) return nullptr;
  const std::lock_guard lock(record().mutex);
  const auto after = record().allocations.upper_bound(pointer);
  if (after == record().allocations.begin()) return nullptr;
  const AllocationPointer& found = std::prev(after)->second;
  return found->bytes_before(pointer) <= found->request().size ? found : nullptr;
}

bool in_use() { return highest != 0; }

bool Uses::includes(const Allocation& allocation) const {
  return kinds_[static_cast<size_t>(allocation.request().kind)] ||
         std::ranges::find(allocations_, &allocation, &AllocationPointer::get) !=
             allocations_.end();
}

}  // namespace trefoil::svm
