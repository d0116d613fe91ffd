#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "device/launch.h"
#include "lower/check/catalog.h"
#include "nir/pointer_tags.h"
#include "runtime/memory/svm.h"

namespace trefoil {
class KernelCode;
}

namespace trefoil::check {

// The bytes of an object, by the addresses that a kernel has for them.
struct Extent {
  uint64_t start = 0;
  uint64_t size = 0;
  uint64_t before = 0;  // From its start to the kernel's pointer.
  bool writable = true;
  bool is_bounded = true;  // Not so for memory that the application has from the system.

  bool holds(uint64_t address, uint64_t bytes) const {
    return address - start <= size && bytes <= size - (address - start);
  }
  bool is_local() const { return (start ^ local_pointer_tag) >> pointer_tag_shift == 0; }
  bool is_global() const { return start >> pointer_tag_shift == 0; }
  bool allows(uint64_t address, const lower::CheckSite& site) const {
    return holds(address, site.bytes) && (writable || !site.writes);
  }
};

// All the memory that one launch is known to reach. The catalog's objects come first, in its order.
class Extents {
 public:
  static constexpr uint32_t none = lower::CheckSite::any_object;

  // `local_sizes` has one for each argument.
  Extents(KernelCode& code, std::span<const std::byte> block,
          std::span<const device::GlobalBinding> globals, std::span<const uint64_t> local_sizes);

  uint32_t count() const { return extents_.size(); }
  Extent operator[](uint32_t object) const;
  // Where local memory ends.
  uint64_t local_bytes() const { return local_bytes_; }
  // Any thread may say where a variable is, and all say the same.
  void declare(uint32_t object, uint64_t address);
  // The first that has the byte, or `none`.
  uint32_t object_at(uint64_t address) const;

  // What one thread last found out about memory that is not bound.
  struct Memo {
    svm::AllocationPointer allocation;
    uint64_t mapped_page = 0;
  };

  struct Verdict {
    bool is_good = false;
    uint32_t object = none;
    Extent extent;  // Empty if the address belongs to nothing.
  };

  // For an access at `address` that was made from `pointer`, whose object the kernel does not know.
  Verdict judge(uint64_t address, uint64_t pointer, const lower::CheckSite& site, Memo& memo) const;

 private:
  mutable std::vector<Extent> extents_;  // For std::atomic_ref.
  uint64_t local_bytes_ = 0;
};

}  // namespace trefoil::check
