#pragma once

// Memory that the application holds by pointer: shared virtual memory, and Intel's unified shared
// memory. Only CPU devices have it, so it is plain host memory of every kind at once. One record of
// allocations serves to free them, to answer queries, to check arguments and to bound them.

#include <bitset>
#include <cstddef>
#include <memory>
#include <vector>

#include "device/allocation.h"
#include "runtime/objects/context.h"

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
  explicit Allocation(Request request);

  const Request& request() const { return request_; }
  std::byte* begin() const { return memory_.data(); }
  size_t bytes_before(const void* pointer) const {
    return reinterpret_cast<uintptr_t>(pointer) - reinterpret_cast<uintptr_t>(begin());
  }
  size_t bytes_after(const void* pointer) const { return request_.size - bytes_before(pointer); }

 private:
  const Request request_;
  const device::HostMemory memory_;
};

// Commands hold what they name, so an allocation that is freed too early lasts until they end.
using AllocationPointer = std::shared_ptr<const Allocation>;

void* allocate(Request request);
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
