#pragma once

#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "device/resource.h"
#include "runtime/memory/access.h"
#include "runtime/objects/context.h"
#include "runtime/schedule/callbacks.h"
#include "util/object_mutex.h"

namespace trefoil {

namespace device {
class Screen;
class Stream;
}  // namespace device
class Storage;
struct ByteRange;
struct Window;

// What the application says of any new memory object.
struct MemoryRequest {
  cl_mem_flags flags = 0;  // With what it inherits.
  void* host = nullptr;
  std::vector<cl_mem_properties> properties;
  bool wants_addresses = false;  // What those say.
};

// A buffer, an image or a pipe.
class Memory : public ContextObject<cl_mem, CL_INVALID_MEM_OBJECT> {
 public:
  ~Memory() override;

  cl_mem_object_type type() const { return type_; }
  cl_mem_flags flags() const { return flags_; }
  size_t size() const { return size_; }
  std::span<const cl_mem_properties> properties() const { return properties_; }
  // The application's memory under CL_MEM_USE_HOST_PTR, or null.
  void* host_pointer() const;
  Memory* parent() const { return parent_.get(); }
  // Where it begins in its parent, or zero.
  size_t origin() const { return parent_ ? storage_offset_ - parent_->storage_offset_ : 0; }
  DestructorCallbacks& destructor_callbacks() { return destructor_callbacks_; }

  // Shared with the parent, and with all else that is made from it.
  Storage& storage() const { return *storage_; }
  size_t storage_offset() const { return storage_offset_; }
  ByteRange storage_range() const;
  // Its bytes, for a kernel that is about to be launched on `stream`. An image has its own form.
  device::Address acquire(device::Stream& stream, Access access) const;
  // Brings those bytes of its storage to a screen, or to the host if that is null.
  void migrate(const device::Screen* screen, ByteRange range, bool keep_contents) const;

  // For CL_MEM_COPY_HOST_PTR, once the object is made.
  void initialize(const Window& whole, const Window& contents) const;

  // What the application has mapped, as of the calls that it has made.
  void add_mapping(const Window& window, bool written);
  // Gives what add_mapping() was given, or nothing if no mapping begins at `pointer`.
  std::optional<std::pair<Window, bool>> remove_mapping(const void* pointer);
  cl_uint map_count() const;

 protected:
  Memory(Context& context, cl_mem_object_type type, MemoryRequest request, size_t size,
         std::shared_ptr<Storage> storage, size_t storage_offset = 0);
  Memory(Memory& parent, cl_mem_object_type type, MemoryRequest request, size_t offset,
         size_t size);

 private:
  struct Mapping;

  // First, so that the callbacks of a sub-buffer come before those of its parent.
  Ref<Memory> parent_;
  DestructorCallbacks destructor_callbacks_;
  const cl_mem_object_type type_;
  const cl_mem_flags flags_;
  const size_t size_;
  const std::vector<cl_mem_properties> properties_;
  const std::shared_ptr<Storage> storage_;
  const size_t storage_offset_;

  mutable ObjectMutex mutex_;
  std::vector<Mapping> mappings_;
};

}  // namespace trefoil
