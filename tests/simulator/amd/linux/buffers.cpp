#include "simulator/amd/linux/buffers.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "simulator/amd/bits.h"

namespace trefoil::simulator {

Buffers::Buffers() : file_(memfd_create("simulated GPU", MFD_CLOEXEC)) {}

int Buffers::create(drm_amdgpu_gem_create& request, uint64_t capacity) {
  const uint64_t size = (request.in.bo_size + 4095) & ~uint64_t{4095};
  const uint64_t offset = file_size_;
  if (size == 0) return EINVAL;
  if (allocated_ + size > capacity || ftruncate(file_, offset + size) != 0) return ENOMEM;
  void* bytes = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file_, offset);
  if (bytes == MAP_FAILED) return ENOMEM;
  const std::shared_ptr<std::byte> host(
      static_cast<std::byte*>(bytes), [=, file = file_](std::byte* owned) {
        munmap(owned, size);
        fallocate(file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset, size);
      });
  // Video memory comes as its last owner left it. Soiling all of a large buffer would take long.
  const uint64_t flags = request.in.domain_flags;
  if ((request.in.domains & AMDGPU_GEM_DOMAIN_VRAM) && !(flags & AMDGPU_GEM_CREATE_VRAM_CLEARED)) {
    std::fill_n(host.get(), std::min<uint64_t>(size, 256 << 10), std::byte{0xcd});
  }
  file_size_ += size;
  allocated_ += size;
  objects_.emplace(
      ++last_handle_,
      Object{host, offset, size, (flags & AMDGPU_GEM_CREATE_VM_ALWAYS_VALID) != 0, {}});
  request.out = {.handle = last_handle_};
  return 0;
}

void Buffers::close(uint32_t handle) {
  if (const auto closed = objects_.extract(handle)) allocated_ -= closed.mapped().size;
}

int Buffers::change_address(const drm_amdgpu_gem_va& request) {
  const auto found = objects_.find(request.handle);
  if (found == objects_.end()) return ENOENT;
  Object& object = found->second;
  const uint64_t address = request.va_address & low_bits(48);
  if (request.operation == AMDGPU_VA_OP_UNMAP) return object.mappings.erase(address) ? 0 : ENOENT;
  if (request.operation != AMDGPU_VA_OP_MAP ||
      request.offset_in_bo + request.map_size > object.size)
    return EINVAL;
  object.mappings[address] = {{object.host, object.host.get() + request.offset_in_bo},
                              request.map_size,
                              (request.flags & AMDGPU_VM_PAGE_WRITEABLE) != 0};
  return 0;
}

Mappings Buffers::mappings_of(const std::set<uint32_t>& handles) const {
  Mappings result;
  for (const auto& [handle, object] : objects_) {
    if (object.always_valid || handles.contains(handle)) {
      result.insert(object.mappings.begin(), object.mappings.end());
    }
  }
  return result;
}

}  // namespace trefoil::simulator
