#include "device/allocation.h"

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <string>

#include "device/failure.h"
#include "device/screen.h"
#include "util/u_math.h"

namespace trefoil::device {

HostMemory::HostMemory(uint64_t size, size_t least_alignment) : block_(nullptr, std::free) {
  constexpr uint64_t page = 4 << 10;
  constexpr uint64_t huge_page = 2 << 20;
  const bool large = size >= huge_page;
  uint64_t boundary = std::max(least_alignment, alignment);
  uint64_t skipped = 0;
  if (large) {
    // Arrays that all start on a huge page would compete for the same cache sets.
    static std::atomic<unsigned> turn;
    skipped = align64(turn++ % 16 * page, boundary);
    boundary = std::max(boundary, huge_page);
  }
  const uint64_t total = align64(std::max<uint64_t>(skipped + size, 1), alignment);
  void* block = nullptr;
  if (size > PTRDIFF_MAX || posix_memalign(&block, boundary, total) != 0) {
    throw AllocationFailure("no host memory is left for " + std::to_string(size) + " bytes");
  }
  block_.reset(block);
  if (large) madvise(block, total, MADV_HUGEPAGE);
  data_ = static_cast<std::byte*>(block) + skipped;
}

Allocation::Allocation(const Screen& screen, uint64_t size) {
  if (screen.caps().cpu) {
    host_.emplace(size);
  } else {
    resource_ = Resource::buffer(screen, size);
  }
}

}  // namespace trefoil::device
