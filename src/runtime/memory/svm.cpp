#include "runtime/memory/svm.h"

#include <map>
#include <mutex>

#include "device/allocation.h"
#include "util/made_once.h"
#include "util/object_mutex.h"

namespace trefoil::svm {
namespace {

struct SharedAllocation {
  device::HostMemory memory;
  size_t size;
};

struct Record {
  ObjectMutex mutex;
  std::map<const void*, SharedAllocation> allocations;
};

Record& record() {
  return made_once([] { return Record(); });
}

}  // namespace

void* allocate(size_t size, size_t alignment) {
  SharedAllocation allocation{device::HostMemory(size, alignment), size};
  void* pointer = allocation.memory.data();
  const std::lock_guard lock(record().mutex);
  record().allocations.emplace(pointer, std::move(allocation));
  return pointer;
}

bool free(void* pointer) {
  const std::lock_guard lock(record().mutex);
  return record().allocations.erase(pointer) != 0;
}

std::optional<size_t> bytes_left(const void* pointer) {
  const std::lock_guard lock(record().mutex);
  const auto after = record().allocations.upper_bound(pointer);
  if (after == record().allocations.begin()) return std::nullopt;
  const SharedAllocation& allocation = std::prev(after)->second;
  const size_t offset = static_cast<const std::byte*>(pointer) - allocation.memory.data();
  if (offset >= allocation.size) return std::nullopt;
  return allocation.size - offset;
}

}  // namespace trefoil::svm
