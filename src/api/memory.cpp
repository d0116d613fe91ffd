// Making buffers, and the calls that take any memory object.

#include "api/info.h"
#include "api/memory_arguments.h"
#include "runtime/memory/mirrored_bytes.h"
#include "runtime/memory/svm.h"
#include "trefoil/cl_tokens.h"

using namespace trefoil;

namespace {

Ref<Buffer> create_buffer(cl_context handle, const cl_mem_properties* properties,
                          cl_mem_flags flags, size_t size, void* host) {
  auto& context = from_handle<Context>(handle);
  const MemoryRequest request = check_request(properties, flags, host);
  require(size != 0 && size <= max_allocation(context), CL_INVALID_BUFFER_SIZE,
          "a buffer holds 1 to ", max_allocation(context), " bytes, not ", size);
  const svm::AllocationPointer shared = svm::find(host);
  require(!shared || size <= shared->bytes_after(host), CL_INVALID_BUFFER_SIZE,
          "the buffer is larger than the allocation that it is made from");
  // With an allocation that a GPU has a copy of, it shares that copy too.
  if (const MirroredBytes* mirrored = shared ? shared->mirrored_in(context) : nullptr;
      mirrored && (flags & CL_MEM_USE_HOST_PTR)) {
    return mirrored->make_buffer(context, request, size);
  }

  auto buffer = make_ref<Buffer>(context, request, size);
  if (flags & CL_MEM_COPY_HOST_PTR) {
    buffer->initialize(buffer->window(0, size), Window::of_host(host, size));
  }
  return buffer;
}

struct Description {
  cl_mem handle;
  cl_mem_object_type type;
  cl_mem_flags flags;
  size_t size;
  void* host_pointer;
  cl_uint map_count;
  cl_uint reference_count;
  cl_context context;
  cl_mem parent;
  size_t offset;
  std::vector<cl_mem_properties> properties;
  std::vector<cl_ulong> device_addresses;
};

Description describe(const Memory& memory) {
  const Memory* parent = memory.parent();
  const auto* buffer = dynamic_cast<const Buffer*>(&memory);
  return {
      .handle = memory.handle(),
      .type = memory.type(),
      .flags = memory.flags(),
      .size = memory.size(),
      .host_pointer = memory.host_pointer(),
      .map_count = memory.map_count(),
      .reference_count = memory.reference_count(),
      .context = memory.context().handle(),
      .parent = parent ? parent->handle() : nullptr,
      .offset = memory.origin(),
      .properties = {memory.properties().begin(), memory.properties().end()},
      .device_addresses = buffer ? buffer->device_addresses() : std::vector<cl_ulong>(),
  };
}

// The object whose destructor callback this thread is in. Its handle is no longer valid, but
// callbacks do ask it for the size or the host pointer that they are to free.
thread_local const Description* ending = nullptr;

bool is_svm(const void* pointer) {
  const svm::AllocationPointer found = svm::find(pointer);
  return found && found->request().kind == svm::Kind::core;
}

Answered query(const Description& memory, cl_mem_info name, const InfoWriter& out) {
  switch (name) {
    case CL_MEM_TYPE: return out.value<cl_mem_object_type>(memory.type);
    case CL_MEM_FLAGS: return out.value<cl_mem_flags>(memory.flags);
    case CL_MEM_SIZE: return out.value<size_t>(memory.size);
    case CL_MEM_HOST_PTR: return out.value<void*>(memory.host_pointer);
    case CL_MEM_MAP_COUNT: return out.value<cl_uint>(memory.map_count);
    case CL_MEM_REFERENCE_COUNT: return out.value<cl_uint>(memory.reference_count);
    case CL_MEM_CONTEXT: return out.value<cl_context>(memory.context);
    case CL_MEM_ASSOCIATED_MEMOBJECT: return out.value<cl_mem>(memory.parent);
    case CL_MEM_OFFSET: return out.value<size_t>(memory.offset);
    case CL_MEM_USES_SVM_POINTER: return out.value<cl_bool>(is_svm(memory.host_pointer));
    case CL_MEM_PROPERTIES: return out.array<cl_mem_properties>(memory.properties);
    case CL_MEM_DEVICE_ADDRESS_EXT:
      require(!memory.device_addresses.empty(), CL_INVALID_OPERATION,
              "only a buffer that was made with CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT has an address");
      return out.array<cl_ulong>(memory.device_addresses);
    default: unknown_query(name);
  }
}

}  // namespace

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void* host_ptr,
                      cl_int* errcode_ret) {
  return guard(errcode_ret, [&] { return create_buffer(context, nullptr, flags, size, host_ptr); });
}

cl_mem clCreateBufferWithProperties(cl_context context, const cl_mem_properties* properties,
                                    cl_mem_flags flags, size_t size, void* host_ptr,
                                    cl_int* errcode_ret) {
  return guard(errcode_ret,
               [&] { return create_buffer(context, properties, flags, size, host_ptr); });
}

cl_mem clCreateSubBuffer(cl_mem buffer, cl_mem_flags flags,
                         cl_buffer_create_type buffer_create_type, const void* buffer_create_info,
                         cl_int* errcode_ret) {
  return guard(errcode_ret, [&] {
    auto& parent = from_handle<Buffer>(buffer);
    require(!parent.parent(), CL_INVALID_MEM_OBJECT, "a sub-buffer cannot have sub-buffers");
    const cl_mem_flags all_flags = inherit_flags(parent, flags);
    require(buffer_create_type == CL_BUFFER_CREATE_TYPE_REGION && buffer_create_info,
            CL_INVALID_VALUE, "a sub-buffer needs CL_BUFFER_CREATE_TYPE_REGION and a region");
    const auto region = *static_cast<const cl_buffer_region*>(buffer_create_info);
    require(region.size != 0, CL_INVALID_BUFFER_SIZE, "the region is empty");
    buffer_window(parent, region.origin, region.size);
    const auto aligned = [&](const Ref<Device>& device) {
      return region.origin % device->limits().buffer_alignment == 0;
    };
    require(std::ranges::any_of(parent.context().devices(), aligned),
            CL_MISALIGNED_SUB_BUFFER_OFFSET, "the origin ", region.origin,
            " is not aligned to CL_DEVICE_MEM_BASE_ADDR_ALIGN");
    return make_ref<Buffer>(parent, all_flags, region.origin, region.size);
  });
}

cl_int clRetainMemObject(cl_mem memobj) { return retain_handle<Memory>(memobj); }

cl_int clReleaseMemObject(cl_mem memobj) { return release_handle<Memory>(memobj); }

cl_int clGetMemObjectInfo(cl_mem memobj, cl_mem_info param_name, size_t param_value_size,
                          void* param_value, size_t* param_value_size_ret) {
  return guard([&] {
    query(ending && ending->handle == memobj ? *ending : describe(from_handle<Memory>(memobj)),
          param_name, {param_value_size, param_value, param_value_size_ret});
  });
}

cl_int clSetMemObjectDestructorCallback(cl_mem memobj, void(CL_CALLBACK* pfn_notify)(cl_mem, void*),
                                        void* user_data) {
  return guard([&] {
    auto& memory = from_handle<Memory>(memobj);
    require(pfn_notify != nullptr, CL_INVALID_VALUE, "the callback is NULL");
    Description last = describe(memory);
    last.map_count = last.reference_count = 0;
    memory.destructor_callbacks().add(
        [=, context = Ref(memory.context()), parent = Ref(memory.parent())] {
          const Description* outer = std::exchange(ending, &last);
          pfn_notify(memobj, user_data);
          ending = outer;
        });
  });
}

cl_int clEnqueueUnmapMemObject(cl_command_queue command_queue, cl_mem memobj, void* mapped_ptr,
                               cl_uint num_events_in_wait_list, const cl_event* event_wait_list,
                               cl_event* event) {
  return guard([&] {
    const Enqueue enqueue(command_queue, num_events_in_wait_list, event_wait_list, event);
    auto& memory = enqueue.member<Memory>(memobj);
    require(enqueue_unmap(enqueue, CL_COMMAND_UNMAP_MEM_OBJECT, memory, mapped_ptr),
            CL_INVALID_VALUE, "the pointer is not one that mapping this object gave");
  });
}

cl_int clEnqueueMigrateMemObjects(cl_command_queue command_queue, cl_uint num_mem_objects,
                                  const cl_mem* mem_objects, cl_mem_migration_flags flags,
                                  cl_uint num_events_in_wait_list, const cl_event* event_wait_list,
                                  cl_event* event) {
  return guard([&] {
    const Enqueue enqueue(command_queue, num_events_in_wait_list, event_wait_list, event);
    require(num_mem_objects != 0 && mem_objects, CL_INVALID_VALUE, "there are no objects");
    std::vector<Migrant> migrants;
    for (cl_mem handle : std::span(mem_objects, num_mem_objects)) {
      auto& memory = enqueue.member<Memory>(handle);
      migrants.push_back({memory, memory.storage_range()});
    }
    enqueue_migration(enqueue, CL_COMMAND_MIGRATE_MEM_OBJECTS, std::move(migrants), flags);
  });
}
