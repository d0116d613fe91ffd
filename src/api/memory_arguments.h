#pragma once

// What the entry points of buffers, images and shared memory check and do alike.

#include <cstddef>
#include <vector>

#include "api/enqueue.h"
#include "runtime/memory/buffer.h"
#include "runtime/memory/window.h"

namespace trefoil {

constexpr cl_mem_flags kernel_access_flags =
    CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;

// For an object with memory of its own.
MemoryRequest check_request(const cl_mem_properties* properties, cl_mem_flags flags, void* host);
// For an object made from `parent`: checks the flags against the parent's, and adds its defaults.
cl_mem_flags inherit_flags(const Memory& parent, cl_mem_flags flags);
void check_flags(cl_mem_flags flags);
// The largest that any of the context's devices takes.
size_t max_allocation(const Context& context);

// The buffer, if the queue's device can use it.
Buffer& enqueued_buffer(const Enqueue& enqueue, cl_mem handle);
Window buffer_window(Buffer& buffer, size_t offset, size_t size);
// Any host memory will do, but an allocation of ours has known bounds.
Window pointer_window(const void* pointer, size_t size);
// `start` and `size` are those of the bytes to fill.
std::vector<std::byte> check_pattern(const void* pattern, size_t pattern_size, size_t start,
                                     size_t size);
Access check_map_flags(cl_map_flags flags);
void check_migration_flags(cl_mem_migration_flags flags);

// Each checks what the host may do to the object, or that the two sides do not overlap.
void enqueue_read(const Enqueue& enqueue, cl_command_type type, bool blocking, Window from,
                  Window host);
void enqueue_write(const Enqueue& enqueue, cl_command_type type, bool blocking, Window to,
                   Window host);
void enqueue_copy(const Enqueue& enqueue, cl_command_type type, bool blocking, Window to,
                  Window from);
void enqueue_fill(const Enqueue& enqueue, cl_command_type type, Window to,
                  std::vector<std::byte> pattern);
void* enqueue_map(const Enqueue& enqueue, cl_command_type type, bool blocking, const Window& window,
                  cl_map_flags flags);
// False, with no command, if no mapping begins at `pointer`.
[[nodiscard]] bool enqueue_unmap(const Enqueue& enqueue, cl_command_type type, Memory& memory,
                                 const void* pointer);

// An object, and the bytes of its storage that are to move.
struct Migrant {
  Ref<Memory> memory;
  ByteRange range;
};
void enqueue_migration(const Enqueue& enqueue, cl_command_type type, std::vector<Migrant> migrants,
                       cl_mem_migration_flags flags);

}  // namespace trefoil
