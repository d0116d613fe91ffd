// cl_intel_unified_shared_memory, but for the calls that take a kernel.

#include <bit>

#include "api/info.h"
#include "api/lookup.h"
#include "api/memory_arguments.h"
#include "runtime/schedule/command.h"
#include "trefoil/cl_tokens.h"

using namespace trefoil;

namespace {

void require_usm(const Device& device) {
  require(device.features().unified_shared_memory, CL_INVALID_OPERATION, device.name(),
          " has no unified shared memory");
}

// The largest allocation that all the devices take which will see it.
size_t largest_allocation(const Context& context, const Device* device) {
  if (device) {
    require_usm(*device);
    return device->limits().max_allocation;
  }
  require(context.any_device_has(&Features::unified_shared_memory), CL_INVALID_OPERATION,
          "no device of the context has unified shared memory");
  size_t most = SIZE_MAX;
  for (const Ref<Device>& each : context.devices()) {
    if (!each->features().unified_shared_memory) continue;
    most = std::min<size_t>(most, each->limits().max_allocation);
  }
  return most;
}

cl_mem_alloc_flags_intel checked_allocation_flags(const cl_mem_properties_intel* properties,
                                                  svm::Kind kind) {
  if (!properties || properties[0] == 0) return 0;
  require(properties[0] == CL_MEM_ALLOC_FLAGS_INTEL && properties[2] == 0, CL_INVALID_PROPERTY,
          "the only property of an allocation is CL_MEM_ALLOC_FLAGS_INTEL, given once");
  constexpr cl_mem_alloc_flags_intel placements =
      CL_MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL | CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL;
  const cl_mem_alloc_flags_intel flags = properties[1];
  require(!(flags & ~(placements | CL_MEM_ALLOC_WRITE_COMBINED_INTEL)), CL_INVALID_PROPERTY,
          "the allocation flags have an unknown bit");
  require(kind == svm::Kind::shared || !(flags & placements), CL_INVALID_PROPERTY,
          "only a shared allocation has an initial placement");
  require((flags & placements) != placements, CL_INVALID_PROPERTY,
          "the two initial placements exclude each other");
  return flags;
}

void* allocate(svm::Kind kind, cl_context context_handle, cl_device_id device_handle,
               const cl_mem_properties_intel* properties, size_t size, cl_uint alignment) {
  auto& context = from_handle<Context>(context_handle);
  Device* device =
      device_handle || kind == svm::Kind::device ? &device_in(context, device_handle) : nullptr;
  const size_t most = largest_allocation(context, device);
  // The extension stops at 128 bytes, but SYCL programs ask for pages, and Intel's runtime obliges.
  require(alignment == 0 || std::has_single_bit(alignment), CL_INVALID_VALUE, "the alignment ",
          alignment, " is no power of two");
  const cl_mem_alloc_flags_intel flags = checked_allocation_flags(properties, kind);
  require(size != 0 && size <= most, CL_INVALID_BUFFER_SIZE, "an allocation holds 1 to ", most,
          " bytes, not ", size);
  return svm::allocate({kind, size, alignment, context, Ref(device), flags});
}

// Null unless `pointer` lies in unified shared memory of this context.
svm::AllocationPointer allocation_at(const Context& context, const void* pointer) {
  svm::AllocationPointer found = svm::find(pointer);
  const bool inside =
      found && found->request().context.get() == &context && found->bytes_after(pointer) != 0;
  return inside ? found : nullptr;
}

void free_usm(cl_context handle, const void* pointer, bool blocking) {
  const auto& context = from_handle<Context>(handle);
  if (!pointer) return;
  const svm::AllocationPointer allocation = allocation_at(context, pointer);
  require(allocation != nullptr, CL_INVALID_VALUE,
          "the pointer is in no allocation of this context's unified shared memory");
  require(allocation->begin() == pointer, CL_INVALID_VALUE, "the pointer is ",
          allocation->bytes_before(pointer), " bytes past the start of its allocation");
  if (blocking) Command::finish_users(context, *allocation);
  require(svm::free(*allocation), CL_INVALID_VALUE, "another thread has freed the allocation");
}

cl_unified_shared_memory_type_intel type_of(svm::Kind kind) {
  switch (kind) {
    case svm::Kind::host: return CL_MEM_TYPE_HOST_INTEL;
    case svm::Kind::device: return CL_MEM_TYPE_DEVICE_INTEL;
    case svm::Kind::shared: return CL_MEM_TYPE_SHARED_INTEL;
    default: return CL_MEM_TYPE_UNKNOWN_INTEL;
  }
}

Answered query(const svm::AllocationPointer& allocation, cl_mem_info_intel name, InfoWriter out) {
  const svm::Request request = allocation ? allocation->request() : svm::Request();
  switch (name) {
    case CL_MEM_ALLOC_TYPE_INTEL:
      return out.value<cl_unified_shared_memory_type_intel>(type_of(request.kind));
    case CL_MEM_ALLOC_BASE_PTR_INTEL:
      return out.value<void*>(allocation ? allocation->begin() : nullptr);
    case CL_MEM_ALLOC_SIZE_INTEL: return out.value<size_t>(request.size);
    case CL_MEM_ALLOC_DEVICE_INTEL:
      return out.value<cl_device_id>(request.device ? request.device->handle() : nullptr);
    case CL_MEM_ALLOC_FLAGS_INTEL: return out.value<cl_mem_alloc_flags_intel>(request.flags);
    default: unknown_query(name);
  }
}

}  // namespace

void* clHostMemAllocINTEL(cl_context context, const cl_mem_properties_intel* properties,
                          size_t size, cl_uint alignment, cl_int* errcode_ret) {
  return guard(errcode_ret, [&] {
    return allocate(svm::Kind::host, context, nullptr, properties, size, alignment);
  });
}

void* clDeviceMemAllocINTEL(cl_context context, cl_device_id device,
                            const cl_mem_properties_intel* properties, size_t size,
                            cl_uint alignment, cl_int* errcode_ret) {
  return guard(errcode_ret, [&] {
    return allocate(svm::Kind::device, context, device, properties, size, alignment);
  });
}

void* clSharedMemAllocINTEL(cl_context context, cl_device_id device,
                            const cl_mem_properties_intel* properties, size_t size,
                            cl_uint alignment, cl_int* errcode_ret) {
  return guard(errcode_ret, [&] {
    return allocate(svm::Kind::shared, context, device, properties, size, alignment);
  });
}

cl_int clMemFreeINTEL(cl_context context, void* ptr) {
  return guard([&] { free_usm(context, ptr, false); });
}

cl_int clMemBlockingFreeINTEL(cl_context context, void* ptr) {
  return guard([&] { free_usm(context, ptr, true); });
}

cl_int clGetMemAllocInfoINTEL(cl_context context, const void* ptr, cl_mem_info_intel param_name,
                              size_t param_value_size, void* param_value,
                              size_t* param_value_size_ret) {
  return guard([&] {
    query(allocation_at(from_handle<Context>(context), ptr), param_name,
          {param_value_size, param_value, param_value_size_ret});
  });
}

cl_int clEnqueueMemFillINTEL(cl_command_queue command_queue, void* dst_ptr, const void* pattern,
                             size_t pattern_size, size_t size, cl_uint num_events_in_wait_list,
                             const cl_event* event_wait_list, cl_event* event) {
  return guard([&] {
    const Enqueue enqueue(command_queue, num_events_in_wait_list, event_wait_list, event);
    require_usm(enqueue.device());
    const Window to = pointer_window(dst_ptr, size);
    enqueue_fill(enqueue, CL_COMMAND_MEMFILL_INTEL, to,
                 check_pattern(pattern, pattern_size, to.offset, size));
  });
}

cl_int clEnqueueMemcpyINTEL(cl_command_queue command_queue, cl_bool blocking, void* dst_ptr,
                            const void* src_ptr, size_t size, cl_uint num_events_in_wait_list,
                            const cl_event* event_wait_list, cl_event* event) {
  return guard([&] {
    const Enqueue enqueue(command_queue, num_events_in_wait_list, event_wait_list, event);
    require_usm(enqueue.device());
    enqueue_copy(enqueue, CL_COMMAND_MEMCPY_INTEL, blocking, pointer_window(dst_ptr, size),
                 pointer_window(src_ptr, size));
  });
}

// Nothing has to move, and the extension has no invalid range for a hint.
cl_int clEnqueueMigrateMemINTEL(cl_command_queue command_queue, const void* /*ptr*/,
                                size_t /*size*/, cl_mem_migration_flags flags,
                                cl_uint num_events_in_wait_list, const cl_event* event_wait_list,
                                cl_event* event) {
  return guard([&] {
    const Enqueue enqueue(command_queue, num_events_in_wait_list, event_wait_list, event);
    require_usm(enqueue.device());
    check_migration_flags(flags);
    enqueue.submit_action(CL_COMMAND_MIGRATEMEM_INTEL, false, nullptr);
  });
}

cl_int clEnqueueMemAdviseINTEL(cl_command_queue command_queue, const void* /*ptr*/, size_t /*size*/,
                               cl_mem_advice_intel advice, cl_uint num_events_in_wait_list,
                               const cl_event* event_wait_list, cl_event* event) {
  return guard([&] {
    const Enqueue enqueue(command_queue, num_events_in_wait_list, event_wait_list, event);
    require_usm(enqueue.device());
    require(advice == 0, CL_INVALID_VALUE, "the extension defines no advice but 0, so not ",
            advice);
    enqueue.submit_action(CL_COMMAND_MEMADVISE_INTEL, false, nullptr);
  });
}
