#include "runtime/memory/buffer.h"

#include "runtime/memory/storage.h"
#include "runtime/memory/window.h"

namespace trefoil {

Buffer::Buffer(Context& context, const MemoryRequest& request, size_t size)
    : Memory(context, CL_MEM_OBJECT_BUFFER, request, size,
             std::make_shared<Storage>(context, size, request.flags, request.host)) {}

Buffer::Buffer(Buffer& parent, cl_mem_flags flags, size_t offset, size_t size)
    : Memory(parent, CL_MEM_OBJECT_BUFFER, {flags}, offset, size) {}

Window Buffer::window(size_t offset, size_t size) {
  return Window::packed(Ref<Memory>(this), storage_offset() + offset, {size, 1, 1});
}

device::Address Buffer::acquire(device::Stream& stream, Access access) const {
  return storage().acquire_bytes(stream.screen(), {storage_offset(), storage_offset() + size()},
                                 access);
}

}  // namespace trefoil
