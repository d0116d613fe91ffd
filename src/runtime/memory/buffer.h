#pragma once

#include <optional>

#include "runtime/memory/device_addresses.h"
#include "runtime/memory/memory.h"

namespace trefoil {

class Buffer final : public Memory {
 public:
  // Leaves CL_MEM_COPY_HOST_PTR to initialize().
  Buffer(Context& context, const MemoryRequest& request, size_t size);
  // Over bytes of a storage that others have too, as those of shared virtual memory.
  Buffer(Context& context, const MemoryRequest& request, size_t size,
         std::shared_ptr<Storage> storage, size_t offset);
  // A sub-buffer.
  Buffer(Buffer& parent, cl_mem_flags flags, size_t offset, size_t size);

  Window window(size_t offset, size_t size);
  // One for each device of the context, or none unless the application has asked for them.
  std::vector<uint64_t> device_addresses() const;

 private:
  std::optional<DeviceAddresses> addresses_;
};

}  // namespace trefoil
