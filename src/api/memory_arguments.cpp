#include "api/memory_arguments.h"

#include <algorithm>
#include <bit>
#include "trefoil/cl_tokens.h"
#include "util/trace.h"

namespace trefoil {
namespace {

constexpr cl_mem_flags host_access_flags =
    CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
constexpr cl_mem_flags host_pointer_flags =
    CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

void require_host_reads(const Memory& memory) {
  require(!(memory.flags() & (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS)),
          CL_INVALID_OPERATION, "the object's flags forbid the host to read it");
}

void require_host_writes(const Memory& memory) {
  require(!(memory.flags() & (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS)), CL_INVALID_OPERATION,
          "the object's flags forbid the host to write it");
}

svm::AllocationPointer allocation_under(const Window& window) {
  return window.memory ? nullptr : svm::find(window.host());
}

class CopyAction final : public Action {
 public:
  CopyAction(Window to, Window from, svm::Uses uses)
      : Action(std::move(uses)), to_(std::move(to)), from_(std::move(from)) {}

  void run(Execution& execution) const override { copy(execution.stream(), to_, from_); }
  bool can_run_aside() const override { return can_copy_aside(to_, from_); }
  void run_aside(device::Screen& screen) const override { copy_aside(screen, to_, from_); }
  void describe(trace::Details& details) const override {
    details.add("bytes", to_.size[0] * to_.size[1] * to_.size[2]);
  }

 private:
  Window to_;
  Window from_;
};

void submit_copy(const Enqueue& enqueue, cl_command_type type, bool blocking, Window to,
                 Window from) {
  require((to.memory || to.offset) && (from.memory || from.offset), CL_INVALID_VALUE,
          "the host pointer is NULL");
  svm::Uses uses;
  uses.add(allocation_under(to));
  uses.add(allocation_under(from));
  enqueue.submit_action(
      type, blocking,
      std::make_shared<CopyAction>(std::move(to), std::move(from), std::move(uses)));
}

}  // namespace

void check_flags(cl_mem_flags flags) {
  // The last is meant for clGetSupportedImageFormats, but applications pass it on to the image.
  constexpr cl_mem_flags known =
      kernel_access_flags | host_access_flags | host_pointer_flags | CL_MEM_KERNEL_READ_AND_WRITE;
  require(!(flags & ~known), CL_INVALID_VALUE, "the memory flags have an unknown bit");
  require(std::popcount(flags & kernel_access_flags) <= 1, CL_INVALID_VALUE,
          "CL_MEM_READ_WRITE, CL_MEM_WRITE_ONLY and CL_MEM_READ_ONLY exclude each other");
  require(std::popcount(flags & host_access_flags) <= 1, CL_INVALID_VALUE,
          "the CL_MEM_HOST_* flags exclude each other");
  require(!(flags & CL_MEM_USE_HOST_PTR) || (flags & host_pointer_flags) == CL_MEM_USE_HOST_PTR,
          CL_INVALID_VALUE,
          "CL_MEM_USE_HOST_PTR excludes CL_MEM_ALLOC_HOST_PTR and CL_MEM_COPY_HOST_PTR");
}

MemoryRequest check_request(const cl_mem_properties* properties, cl_mem_flags flags, void* host) {
  const bool has_property = properties && properties[0] != 0;
  if (has_property) {
    require(properties[0] == CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT && properties[1] <= CL_TRUE &&
                properties[2] == 0,
            CL_INVALID_PROPERTY,
            "the only memory property is CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT, a cl_bool");
  }
  check_flags(flags);
  const bool wants_host = flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR);
  require(wants_host == (host != nullptr), CL_INVALID_HOST_PTR,
          "host_ptr goes with CL_MEM_USE_HOST_PTR or CL_MEM_COPY_HOST_PTR, and only with them");
  return {flags, host, copy_properties(properties), has_property && properties[1] == CL_TRUE};
}

cl_mem_flags inherit_flags(const Memory& parent, cl_mem_flags flags) {
  check_flags(flags);
  require(!(flags & host_pointer_flags), CL_INVALID_VALUE,
          "the host pointer flags are inherited and cannot be given");
  const cl_mem_flags parent_kernel = parent.flags() & kernel_access_flags;
  const cl_mem_flags parent_host = parent.flags() & host_access_flags;
  if (!(flags & kernel_access_flags)) flags |= parent_kernel;
  if (!(flags & host_access_flags)) flags |= parent_host;
  require(!(parent_kernel & ~CL_MEM_READ_WRITE & ~flags), CL_INVALID_VALUE,
          "the flags give kernels more access than the parent's do");
  require(!(parent_host & ~flags) || (flags & CL_MEM_HOST_NO_ACCESS), CL_INVALID_VALUE,
          "the flags give the host more access than the parent's do");
  return flags | (parent.flags() & host_pointer_flags);
}

size_t max_allocation(const Context& context) {
  size_t most = 0;
  for (const auto& device : context.devices()) {
    most = std::max<size_t>(most, device->limits().max_allocation);
  }
  return most;
}

Buffer& enqueued_buffer(const Enqueue& enqueue, cl_mem handle) {
  auto& buffer = enqueue.member<Buffer>(handle);
  require(buffer.origin() % enqueue.device().limits().buffer_alignment == 0,
          CL_MISALIGNED_SUB_BUFFER_OFFSET, "the sub-buffer's origin is not aligned for the device");
  return buffer;
}

Window buffer_window(Buffer& buffer, size_t offset, size_t size) {
  require(offset <= buffer.size() && size <= buffer.size() - offset, CL_INVALID_VALUE, size,
          " bytes at offset ", offset, " do not fit in a buffer of ", buffer.size());
  return buffer.window(offset, size);
}

Window pointer_window(const void* pointer, size_t size) {
  require(pointer != nullptr, CL_INVALID_VALUE, "the pointer is NULL");
  if (const svm::AllocationPointer allocation = svm::find(pointer)) {
    require(size <= allocation->bytes_after(pointer), CL_INVALID_VALUE, size, " bytes at offset ",
            allocation->bytes_before(pointer), " do not fit in an allocation of ",
            allocation->request().size);
  }
  return Window::of_host(pointer, size);
}

std::vector<std::byte> check_pattern(const void* pattern, size_t pattern_size, size_t start,
                                     size_t size) {
  require(pattern != nullptr, CL_INVALID_VALUE, "the pattern is NULL");
  require(std::has_single_bit(pattern_size) && pattern_size <= sizeof(cl_long16), CL_INVALID_VALUE,
          "the pattern's size must be a power of two up to 128, not ", pattern_size);
  require(start % pattern_size == 0 && size % pattern_size == 0, CL_INVALID_VALUE,
          "the start and the size must be multiples of the pattern's size");
  const auto* bytes = static_cast<const std::byte*>(pattern);
  return {bytes, bytes + pattern_size};
}

Access check_map_flags(cl_map_flags flags) {
  if (flags == CL_MAP_WRITE_INVALIDATE_REGION) return Access::overwrite;
  require(!(flags & ~cl_map_flags{CL_MAP_READ | CL_MAP_WRITE}), CL_INVALID_VALUE,
          "the map flags must be CL_MAP_WRITE_INVALIDATE_REGION alone, or CL_MAP_READ and "
          "CL_MAP_WRITE");
  if (flags == CL_MAP_READ) return Access::read;
  return flags == CL_MAP_WRITE ? Access::write : Access::read_write;
}

void check_migration_flags(cl_mem_migration_flags flags) {
  constexpr cl_mem_migration_flags known =
      CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
  require(!(flags & ~known), CL_INVALID_VALUE, "the migration flags have an unknown bit");
}

void enqueue_read(const Enqueue& enqueue, cl_command_type type, bool blocking, Window from,
                  Window host) {
  require_host_reads(*from.memory);
  submit_copy(enqueue, type, blocking, std::move(host), std::move(from));
}

void enqueue_write(const Enqueue& enqueue, cl_command_type type, bool blocking, Window to,
                   Window host) {
  require_host_writes(*to.memory);
  submit_copy(enqueue, type, blocking, std::move(to), std::move(host));
}

void enqueue_copy(const Enqueue& enqueue, cl_command_type type, bool blocking, Window to,
                  Window from) {
  require(!to.overlaps(from), CL_MEM_COPY_OVERLAP, "the source and the destination overlap");
  submit_copy(enqueue, type, blocking, std::move(to), std::move(from));
}

void enqueue_fill(const Enqueue& enqueue, cl_command_type type, Window to,
                  std::vector<std::byte> pattern) {
  svm::Uses uses;
  uses.add(allocation_under(to));
  auto work = [to = std::move(to), pattern = std::move(pattern)](Execution& run) {
    fill(run.stream(), to, pattern);
  };
  enqueue.submit(type, false, std::move(work), std::move(uses));
}

void* enqueue_map(const Enqueue& enqueue, cl_command_type type, bool blocking, const Window& window,
                  cl_map_flags flags) {
  const Access access = check_map_flags(flags);
  if (flags & CL_MAP_READ) require_host_reads(*window.memory);
  if (flags & ~cl_map_flags{CL_MAP_READ}) require_host_writes(*window.memory);
  void* pointer = window.host();
  enqueue.submit(type, blocking, [=](Execution& run) { map(run.stream(), window, access); });
  window.memory->add_mapping(window, access != Access::read);
  return pointer;
}

bool enqueue_unmap(const Enqueue& enqueue, cl_command_type type, Memory& memory,
                   const void* pointer) {
  const auto mapping = memory.remove_mapping(pointer);
  if (!mapping) return false;
  const auto& [window, written] = *mapping;
  try {
    enqueue.submit(type, false, [window = window, written = written](Execution& run) {
      if (written) write_back(run.stream(), window);
    });
  } catch (...) {
    memory.add_mapping(window, written);
    throw;
  }
  return true;
}

void enqueue_migration(const Enqueue& enqueue, cl_command_type type, std::vector<Migrant> migrants,
                       cl_mem_migration_flags flags) {
  check_migration_flags(flags);
  enqueue.submit(type, false, [migrants = std::move(migrants), flags](Execution& run) {
    const auto* screen = flags & CL_MIGRATE_MEM_OBJECT_HOST ? nullptr : &run.device().screen();
    for (const auto& [memory, range] : migrants) {
      memory->migrate(screen, range, !(flags & CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED));
    }
  });
}

}  // namespace trefoil
