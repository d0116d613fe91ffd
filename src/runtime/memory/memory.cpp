#include "runtime/memory/memory.h"

#include <algorithm>

#include "device/host_transfer.h"
#include "runtime/memory/storage.h"
#include "runtime/memory/window.h"

namespace trefoil {

struct Memory::Mapping {
  const void* pointer;
  Window window;  // With no object, since this one must not keep itself alive.
  bool written;
};

Memory::Memory(Context& context, cl_mem_object_type type, MemoryRequest request, size_t size,
               std::shared_ptr<Storage> storage, size_t storage_offset)
    : ContextObject(context),
      type_(type),
      flags_(request.flags),
      size_(size),
      properties_(std::move(request.properties)),
      storage_(std::move(storage)),
      storage_offset_(storage_offset) {}

Memory::Memory(Memory& parent, cl_mem_object_type type, MemoryRequest request, size_t offset,
               size_t size)
    : Memory(parent.context(), type, std::move(request), size, parent.storage_,
             parent.storage_offset_ + offset) {
  parent_ = parent;
}

Memory::~Memory() = default;

void* Memory::host_pointer() const {
  return flags_ & CL_MEM_USE_HOST_PTR ? storage_->host() + storage_offset_ : nullptr;
}

ByteRange Memory::storage_range() const { return {storage_offset_, storage_offset_ + size_}; }

device::Address Memory::acquire(device::Stream& stream, Access access) const {
  return storage_->acquire_bytes(stream.screen(), storage_range(), access);
}

void Memory::migrate(const device::Screen* screen, ByteRange range, bool keep_contents) const {
  // Kernels trust a pipe's header.
  keep_contents |= type_ == CL_MEM_OBJECT_PIPE;
  storage_->acquire(screen, range, keep_contents ? Access::read : Access::overwrite);
}

void Memory::initialize(const Window& whole, const Window& contents) const {
  if (device::Screen* home = storage_->first_home()) {
    device::Stream stream(*home);
    copy(stream, whole, contents);
    // The contents may be mapped memory, which a GPU reads only later.
    if (stream.reaches(contents.host())) stream.finish();
    return;
  }
  migrate(nullptr, storage_range(), false);
  device::copy_host(device::Rows(whole.host_place(), contents.host_place(), whole.size));
}

void Memory::add_mapping(const Window& window, bool written) {
  Mapping mapping{window.host(), window, written};
  mapping.window.memory = {};
  const std::lock_guard lock(mutex_);
  mappings_.push_back(std::move(mapping));
}

std::optional<std::pair<Window, bool>> Memory::remove_mapping(const void* pointer) {
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find(mappings_, pointer, &Mapping::pointer);
  if (found == mappings_.end()) return std::nullopt;
  Mapping mapping = std::move(*found);
  mappings_.erase(found);
  mapping.window.memory = *this;
  return std::pair(std::move(mapping.window), mapping.written);
}

cl_uint Memory::map_count() const {
  const std::lock_guard lock(mutex_);
  return mappings_.size();
}

}  // namespace trefoil
