#include "runtime/memory/svm.h"

#include <bit>

#include "api/memory_arguments.h"

using namespace trefoil;

namespace {

void require_svm(const Enqueue& enqueue) {
  require(enqueue.device().features().svm, CL_INVALID_OPERATION,
          "the device has no shared virtual memory");
}

Window shared_window(const Enqueue& enqueue, const void* pointer, size_t size) {
  require_svm(enqueue);
  return pointer_window(pointer, size);
}

// False for a pointer that clSVMAlloc did not give.
bool free_allocation(const void* pointer) {
  const svm::AllocationPointer found = svm::find(pointer);
  return found && found->begin() == pointer && found->request().kind == svm::Kind::core &&
         svm::free(*found);
}

void check_allocation(const Context& context, cl_svm_mem_flags flags, size_t size,
                      cl_uint alignment) {
  require(context.any_device_has(&Features::svm), CL_INVALID_OPERATION,
          "no device has shared virtual memory");
  constexpr cl_svm_mem_flags kinds = CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS;
  require(!(flags & ~(kernel_access_flags | kinds)), CL_INVALID_VALUE,
          "the flags have an unknown bit");
  check_flags(flags & kernel_access_flags);
  require((flags & kinds) != CL_MEM_SVM_ATOMICS, CL_INVALID_VALUE,
          "CL_MEM_SVM_ATOMICS needs CL_MEM_SVM_FINE_GRAIN_BUFFER");
  require(size != 0 && size <= max_allocation(context), CL_INVALID_BUFFER_SIZE,
          "an allocation holds 1 to ", max_allocation(context), " bytes, not ", size);
  require(alignment == 0 || std::has_single_bit(alignment), CL_INVALID_VALUE,
          "the alignment is no power of two");
}

}  // namespace

void* clSVMAlloc(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment) {
  return guard(nullptr, [&] {
    check_allocation(from_handle<Context>(context), flags, size, alignment);
    return svm::allocate({.size = size, .alignment = alignment});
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
        [=, pointers = std::vector(svm_pointers, svm_pointers + num_svm_pointers)](Execution&) {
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
    enqueue_copy(enqueue, CL_COMMAND_SVM_MEMCPY, blocking_copy,
                 shared_window(enqueue, dst_ptr, size), shared_window(enqueue, src_ptr, size));
  });
}

cl_int clEnqueueSVMMemFill(cl_command_queue command_queue, void* svm_ptr, const void* pattern,
                           size_t pattern_size, size_t size, cl_uint num_events_in_wait_list,
                           const cl_event* event_wait_list, cl_event* event) {
  return guard([&] {
    const Enqueue enqueue(command_queue, num_events_in_wait_list, event_wait_list, event);
    const Window to = shared_window(enqueue, svm_ptr, size);
    enqueue_fill(enqueue, CL_COMMAND_SVM_MEMFILL, to,
                 check_pattern(pattern, pattern_size, to.offset, size));
  });
}

cl_int clEnqueueSVMMap(cl_command_queue command_queue, cl_bool blocking_map, cl_map_flags flags,
                       void* svm_ptr, size_t size, cl_uint num_events_in_wait_list,
                       const cl_event* event_wait_list, cl_event* event) {
  return guard([&] {
    const Enqueue enqueue(command_queue, num_events_in_wait_list, event_wait_list, event);
    shared_window(enqueue, svm_ptr, size);
    require(size != 0, CL_INVALID_VALUE, "the size is zero");
    check_map_flags(flags);
    enqueue.submit_action(CL_COMMAND_SVM_MAP, blocking_map, nullptr);
  });
}

cl_int clEnqueueSVMUnmap(cl_command_queue command_queue, void* svm_ptr,
                         cl_uint num_events_in_wait_list, const cl_event* event_wait_list,
                         cl_event* event) {
  return guard([&] {
    const Enqueue enqueue(command_queue, num_events_in_wait_list, event_wait_list, event);
    shared_window(enqueue, svm_ptr, 0);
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
    check_migration_flags(flags);
    for (cl_uint i = 0; i < num_svm_pointers; ++i) {
      shared_window(enqueue, svm_pointers[i], sizes ? sizes[i] : 0);
    }
    enqueue.submit_action(CL_COMMAND_SVM_MIGRATE_MEM, false, nullptr);
  });
}
