#include "runtime/memory/buffer.h"

#include "runtime/memory/storage.h"
#include "runtime/memory/window.h"

namespace trefoil {

Buffer::Buffer(Context& context, const MemoryRequest& request, size_t size)
    : Buffer(context, request, size,
             std::make_shared<Storage>(context, size, request.flags, request.host), 0) {}

Buffer::Buffer(Context& context, const MemoryRequest& request, size_t size,
               std::shared_ptr<Storage> storage, size_t offset)
    : Memory(context, CL_MEM_OBJECT_BUFFER, request, size, std::move(storage), offset) {
  if (request.wants_addresses) addresses_.emplace(*this);
}

Buffer::Buffer(Buffer& parent, cl_mem_flags flags, size_t offset, size_t size)
    : Memory(parent, CL_MEM_OBJECT_BUFFER, {flags}, offset, size) {}

Window Buffer::window(size_t offset, size_t size) {
  return Window::packed(Ref<Memory>(this), storage_offset() + offset, {size, 1, 1});
}

std::vector<uint64_t> Buffer::device_addresses() const {
  const Buffer& whole = parent() ? static_cast<const Buffer&>(*parent()) : *this;
  if (!whole.addresses_) return {};
  std::vector<uint64_t> addresses = whole.addresses_->values();
  for (uint64_t& address : addresses) address += origin();
  return addresses;
}

}  // namespace trefoil
