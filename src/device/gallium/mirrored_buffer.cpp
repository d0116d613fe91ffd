#include "device/mirrored_buffer.h"

#include <sys/mman.h>

#include <vector>

#include "device/failure.h"
#include "device/gallium/driver.h"
#include "device/screen.h"

namespace trefoil::device {

std::shared_ptr<std::byte> map_pages(std::byte* address, uint64_t size) {
  const int flags =
      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (address ? MAP_FIXED_NOREPLACE : 0);
  void* pages = mmap(address, size, PROT_READ | PROT_WRITE, flags, -1, 0);
  if (pages == MAP_FAILED) return nullptr;
  madvise(pages, size, MADV_HUGEPAGE);
  return {static_cast<std::byte*>(pages), [size](std::byte* owned) { munmap(owned, size); }};
}

MirroredBuffer::MirroredBuffer(const Screen& screen, uint64_t size) : screen_(screen) {
  const auto in_use = screen.use();
  // A driver's lowest addresses may be those of the executable and its heap. Buffers that are held
  // meanwhile make it offer higher ones.
  std::vector<Resource> held;
  constexpr uint64_t first_step = 32 << 20, last_step = uint64_t{8} << 30;
  for (uint64_t step = first_step; step <= last_step; step *= 2) {
    resource_ = Resource::buffer(screen, size);
    host_ = screen.driver().mirror(resource_->pipe(), size);
    if (host_) return;
    held.push_back(*resource_);
    held.push_back(Resource::buffer(screen, step));
  }
  throw AllocationFailure("no address is free both on the host and on " + screen.caps().name);
}

}  // namespace trefoil::device
