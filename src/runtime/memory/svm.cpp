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

std::optional<Reach> reach_of(const void* pointer) {
  const std::lock_guard lock(record().mutex);
  const auto& allocations = record().allocations;
  auto found = allocations.upper_bound(pointer);
  if (found == allocations.begin()) return std::nullopt;
  const SharedAllocation& own = (--found)->second;
  const size_t offset = static_cast<const std::byte*>(pointer) - own.memory.data();
  if (offset >= own.size) return std::nullopt;
  // The start of one allocation may be meant as the end of another.
  const SharedAllocation* other =
      found == allocations.begin() ? nullptr : &std::prev(found)->second;
  const bool ends_other = other && other->memory.data() + other->size == pointer;
  return Reach{ends_other ? other->size : offset, own.size - offset};
}

std::optional<size_t> bytes_left(const void* pointer) {
  const auto reach = reach_of(pointer);
  return reach ? std::optional(reach->after) : std::nullopt;
}

}  // namespace trefoil::svm
