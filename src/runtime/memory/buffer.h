#pragma once

#include "device/resource.h"
#include "runtime/memory/memory.h"

namespace trefoil {

namespace device {
class Stream;
}

class Buffer final : public Memory {
 public:
  // Leaves CL_MEM_COPY_HOST_PTR to initialize().
  Buffer(Context& context, const MemoryRequest& request, size_t size);
  // A sub-buffer.
  Buffer(Buffer& parent, cl_mem_flags flags, size_t offset, size_t size);

  Window window(size_t offset, size_t size);
  // For a kernel that is about to be launched on `stream`.
  device::Address acquire(device::Stream& stream, Access access) const;
};

}  // namespace trefoil
