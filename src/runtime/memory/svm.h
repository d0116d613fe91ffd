#pragma once

// Memory that the application holds by pointer: shared virtual memory, and Intel's unified shared
// memory. For CPU devices it is plain host memory of every kind at once, and a GPU has a copy of
// coarse-grained memory at the same address. One record of allocations serves to free them, to
// answer queries, to check arguments and to bound them.

#include <bitset>
#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "device/allocation.h"
#include "runtime/objects/context.h"

namespace trefoil {
class MirroredBytes;
}

namespace trefoil::svm {

// `core` is what clSVMAlloc gives. The others are those of unified shared memory.
enum class Kind { core, host, device, shared };

// What the application says of a new allocation.
struct Request {
  Kind kind = Kind::core;
  size_t size = 0;
  size_t alignment = 0;
  Ref<Context> context;  // Empty for Kind::core, whose pointers serve in any context.
  Ref<Device> device;
  cl_bitfield flags = 0;
};

class Allocation {
 public:
  // Without `mirrored` it is plain host memory.
  Allocation(Request request, std::shared_ptr<const MirroredBytes> mirrored);

  const Request& request() const { return request_; }
  std::byte* begin() const { return begin_; }
  // Null unless a GPU of that context reaches it. Commands then treat it as a buffer.
  const MirroredBytes* mirrored_in(const Context& context) const;
  size_t bytes_before(const void* pointer) const {
    return reinterpret_cast<uintptr_t>(pointer) - reinterpret_cast<uintptr_t>(begin());
  }
  size_t bytes_after(const void* pointer) const { return request_.size - bytes_before(pointer); }

 private:
  const Request request_;
  const std::shared_ptr<const MirroredBytes> mirrored_;
  std::optional<device::HostMemory> plain_;
  std::byte* const begin_;
};

// Commands hold what they name, so an allocation that is freed too early lasts until they end.
using AllocationPointer = std::shared_ptr<const Allocation>;

void* allocate(Request request, std::shared_ptr<const MirroredBytes> mirrored = {});
// Takes the allocation out of the record. False if another thread has done so first.
bool free(const Allocation& allocation);
// The allocation that `pointer` lies in or ends, or null.
AllocationPointer find(const void* pointer);
// Whether there is any allocation. It takes no lock.
bool in_use();

// The allocations that a command may read or write.
class Uses {
 public:
  void add(AllocationPointer allocation) {
    if (allocation) allocations_.push_back(std::move(allocation));
  }
  void set_all_of(Kind kind, bool used) { kinds_[static_cast<size_t>(kind)] = used; }
  bool includes(const Allocation& allocation) const;

 private:
  std::vector<AllocationPointer> allocations_;
  std::bitset<4> kinds_;
};

}  // namespace trefoil::svm
