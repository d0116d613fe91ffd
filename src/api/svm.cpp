#include "runtime/memory/svm.h"

#include <bit>

#include "api/memory_arguments.h"
#include "api/transfers.h"
#include "device/failure.h"
#include "runtime/memory/mirrored_bytes.h"

using namespace trefoil;

namespace {

void require_svm(const Enqueue& enqueue) {
  require(enqueue.device().features().coarse_grained_svm, CL_INVALID_OPERATION,
          "the device has no shared virtual memory");
}

// It has a memory object only if a GPU has a copy.
Window shared_window(const Enqueue& enqueue, const void* pointer, size_t size) {
  require_svm(enqueue);
  Window plain = pointer_window(pointer, size);
  const svm::AllocationPointer allocation = svm::find(pointer);
  const MirroredBytes* mirrored = allocation ? allocation->mirrored_in(enqueue.context()) : nullptr;
  return mirrored ? mirrored->buffer().window(allocation->bytes_before(pointer), size) : plain;
}

// Null if the allocation is for CPU devices alone.
std::shared_ptr<const MirroredBytes> mirror(Context& context, size_t size, size_t alignment) {
  const auto gpu = std::ranges::find_if(context.devices(), [](const Ref<Device>& device) {
    return device->features().coarse_grained_svm && !device->is_cpu();
  });
  if (gpu == context.devices().end()) return nullptr;
  try {
    return std::make_shared<MirroredBytes>(context, (*gpu)->screen(), size, alignment);
  } catch (const device::AllocationFailure&) {
    // The host may have far more room than a GPU that the application never uses.
    if (context.any_device_has(&Features::svm)) return nullptr;
    throw;
  }
}

// False for a pointer that clSVMAlloc did not give.
bool free_allocation(const void* pointer) {
  const svm::AllocationPointer found = svm::find(pointer);
  return found && found->begin() == pointer && found->request().kind == svm::Kind::core &&
         svm::free(*found);
}

void check_allocation(const Context& context, cl_svm_mem_flags flags, size_t size,
                      cl_uint alignment) {
  require(context.any_device_has(&Features::coarse_grained_svm), CL_INVALID_OPERATION,
          "no device has shared virtual memory");
  constexpr cl_svm_mem_flags kinds = CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS;
  require(!(flags & ~(kernel_access_flags | kinds)), CL_INVALID_VALUE,
          "the flags have an unknown bit");
  check_flags(flags & kernel_access_flags);
  require((flags & kinds) != CL_MEM_SVM_ATOMICS, CL_INVALID_VALUE,
          "CL_MEM_SVM_ATOMICS needs CL_MEM_SVM_FINE_GRAIN_BUFFER");
  require(!(flags & kinds) || context.any_device_has(&Features::svm), CL_INVALID_VALUE,
          "no device has fine-grained shared virtual memory");
  require(size != 0 && size <= max_allocation(context), CL_INVALID_BUFFER_SIZE,
          "an allocation holds 1 to ", max_allocation(context), " bytes, not ", size);
  require(alignment == 0 || std::has_single_bit(alignment), CL_INVALID_VALUE,
          "the alignment is no power of two");
}

}  // namespace

void trefoil::copy_shared(const Enqueue& enqueue, bool blocking, void* to, const void* from,
                          size_t size) {
  enqueue_copy(enqueue, CL_COMMAND_SVM_MEMCPY, blocking, shared_window(enqueue, to, size),
               shared_window(enqueue, from, size));
}

void trefoil::fill_shared(const Enqueue& enqueue, void* to, const void* pattern,
                          size_t pattern_size, size_t size) {
  const Window window = shared_window(enqueue, to, size);
  enqueue_fill(enqueue, CL_COMMAND_SVM_MEMFILL, window,
               check_pattern(pattern, pattern_size, window.offset, size));
}

void* clSVMAlloc(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment) {
  return guard(nullptr, [&] {
    auto& owner = from_handle<Context>(context);
    check_allocation(owner, flags, size, alignment);
    return svm::allocate(
        {.size = size, .alignment = alignment},
        flags & CL_MEM_SVM_FINE_GRAIN_BUFFER ? nullptr : mirror(owner, size, alignment));
  });
}

void clSVMFree(cl_context context, void* svm_pointer) {
  guard([&] {
    from_handle<Context>(context);
    require(!svm_pointer || free_allocation(svm_pointer), CL_INVALID_VALUE,
            "the pointer is not one that clSVMAlloc gave");
  });
}

cl_int clEnqueueSVMFree(cl_command_queue command_queue, cl_uint num_svm_pointers,
                        void* svm_pointers[],
                        void(CL_CALLBACK* pfn_free_func)(cl_command_queue, cl_uint, void*[], void*),
                        void* user_data, cl_uint num_events_in_wait_list,
                        const cl_event* event_wait_list, cl_event* event) {
  return guard([&] {
    const Enqueue enqueue(command_queue, num_events_in_wait_list, event_wait_list, event);
    require_svm(enqueue);
    require((num_svm_pointers != 0) == (svm_pointers != nullptr), CL_INVALID_VALUE,
            "the list of pointers and its length disagree");
    enqueue.submit(
        CL_COMMAND_SVM_FREE, false,
        [=, pointers = std::vector(svm_pointers, svm_pointers + num_svm_pointers)](Execution& run) {
          run.stream().finish();
          if (pfn_free_func) {
            pfn_free_func(command_queue, pointers.size(), std::vector(pointers).data(), user_data);
          } else {
            std::ranges::for_each(pointers, free_allocation);
          }
        });
  });
}

cl_int clEnqueueSVMMemcpy(cl_command_queue command_queue, cl_bool blocking_copy, void* dst_ptr,
                          const void* src_ptr, size_t size, cl_uint num_events_in_wait_list,
                          const cl_event* event_wait_list, cl_event* event) {
  return guard([&] {
    const Enqueue enqueue(command_queue, num_events_in_wait_list, event_wait_list, event);
    copy_shared(enqueue, blocking_copy, dst_ptr, src_ptr, size);
  });
}

cl_int clEnqueueSVMMemFill(cl_command_queue command_queue, void* svm_ptr, const void* pattern,
                           size_t pattern_size, size_t size, cl_uint num_events_in_wait_list,
                           const cl_event* event_wait_list, cl_event* event) {
  return guard([&] {
    const Enqueue enqueue(command_queue, num_events_in_wait_list, event_wait_list, event);
    fill_shared(enqueue, svm_ptr, pattern, pattern_size, size);
  });
}

cl_int clEnqueueSVMMap(cl_command_queue command_queue, cl_bool blocking_map, cl_map_flags flags,
                       void* svm_ptr, size_t size, cl_uint num_events_in_wait_list,
                       const cl_event* event_wait_list, cl_event* event) {
  return guard([&] {
    const Enqueue enqueue(command_queue, num_events_in_wait_list, event_wait_list, event);
    const Window window = shared_window(enqueue, svm_ptr, size);
    require(size != 0, CL_INVALID_VALUE, "the size is zero");
    check_map_flags(flags);
    if (window.memory) {
      enqueue_map(enqueue, CL_COMMAND_SVM_MAP, blocking_map, window, flags);
    } else {
      enqueue.submit_action(CL_COMMAND_SVM_MAP, blocking_map, nullptr);
    }
  });
}

cl_int clEnqueueSVMUnmap(cl_command_queue command_queue, void* svm_ptr,
                         cl_uint num_events_in_wait_list, const cl_event* event_wait_list,
                         cl_event* event) {
  return guard([&] {
    const Enqueue enqueue(command_queue, num_events_in_wait_list, event_wait_list, event);
    const Ref<Memory> memory = shared_window(enqueue, svm_ptr, 0).memory;
    if (memory && enqueue_unmap(enqueue, CL_COMMAND_SVM_UNMAP, *memory, svm_ptr)) return;
    // The specification has no error for a pointer that is not mapped.
    enqueue.submit_action(CL_COMMAND_SVM_UNMAP, false, nullptr);
  });
}

cl_int clEnqueueSVMMigrateMem(cl_command_queue command_queue, cl_uint num_svm_pointers,
                              const void** svm_pointers, const size_t* sizes,
                              cl_mem_migration_flags flags, cl_uint num_events_in_wait_list,
                              const cl_event* event_wait_list, cl_event* event) {
  return guard([&] {
    const Enqueue enqueue(command_queue, num_events_in_wait_list, event_wait_list, event);
    require_svm(enqueue);
    require(num_svm_pointers != 0 && svm_pointers, CL_INVALID_VALUE, "there are no pointers");
    std::vector<Migrant> migrants;
    for (cl_uint i = 0; i < num_svm_pointers; ++i) {
      const size_t size = sizes ? sizes[i] : 0;
      const Window window = shared_window(enqueue, svm_pointers[i], size);
      if (!window.memory) continue;
      // No size stands for the whole allocation.
      migrants.push_back(
          {window.memory, size != 0 ? window.range() : window.memory->storage_range()});
    }
    enqueue_migration(enqueue, CL_COMMAND_SVM_MIGRATE_MEM, std::move(migrants), flags);
  });
}
