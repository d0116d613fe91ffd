#pragma once

#include <cstddef>
#include <memory>

#include "runtime/memory/buffer.h"

namespace trefoil {

// Memory that has one address on the host and on a GPU, and is otherwise a buffer: each has a copy,
// and commands move what is missing. Small pieces share a storage.
class MirroredBytes {
 public:
  // Throws device::AllocationFailure.
  MirroredBytes(Context& context, const device::Screen& screen, size_t size, size_t alignment);

  std::byte* begin() const { return begin_.get(); }
  Buffer& buffer() const { return *buffer_; }
  // The application's own buffer over some of these bytes, which `request.host` points to.
  Ref<Buffer> make_buffer(Context& context, const MemoryRequest& request, size_t size) const;

 private:
  class Arena;

  std::shared_ptr<Storage> storage_;
  Ref<Buffer> buffer_;
  // Last, so that no arena outlives its context.
  std::shared_ptr<std::byte> begin_;
};

}  // namespace trefoil
