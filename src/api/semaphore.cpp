#include "runtime/schedule/semaphore.h"

#include <bit>

#include "api/enqueue.h"
#include "api/info.h"
#include "api/lookup.h"

using namespace trefoil;

namespace {

// Not all are pairs: the device comes in a list with an end of its own.
Ref<Semaphore> create(Context& context, const cl_properties* properties) {
  require(properties, CL_INVALID_VALUE, "the properties are NULL, and must give the type");
  bool has_type = false;
  Device* device = nullptr;
  const cl_properties* entry = properties;
  while (entry[0] != 0) {
    if (entry[0] == CL_SEMAPHORE_TYPE_KHR) {
      require(!std::exchange(has_type, true), CL_INVALID_PROPERTY, "the type is given twice");
      require(entry[1] == CL_SEMAPHORE_TYPE_BINARY_KHR, CL_INVALID_PROPERTY,
              "the only type is CL_SEMAPHORE_TYPE_BINARY_KHR");
      entry += 2;
    } else {
      require(entry[0] == CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR, CL_INVALID_PROPERTY,
              "a semaphore has no property ", entry[0]);
      require(!device, CL_INVALID_PROPERTY, "the list of devices is given twice");
      require(entry[1] != 0 && entry[2] == 0, CL_INVALID_DEVICE, "the list must have one device");
      device = &device_in(context, std::bit_cast<cl_device_id>(entry[1]));
      entry += 3;
    }
  }
  require(has_type, CL_INVALID_VALUE, "the properties lack CL_SEMAPHORE_TYPE_KHR");
  require(device || context.devices().size() == 1, CL_INVALID_PROPERTY,
          "the context has several devices, so CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR must name one");
  return make_ref<Semaphore>(context, device ? *device : *context.devices().front(),
                             std::vector(properties, entry + 1));
}

std::vector<Ref<Semaphore>> enqueued_semaphores(const Enqueue& enqueue, cl_uint count,
                                                const cl_semaphore_khr* handles) {
  require(count != 0, CL_INVALID_VALUE, "there are no semaphores");
  require(handles, CL_INVALID_SEMAPHORE_KHR, "the list of semaphores is NULL");
  auto semaphores = from_handles<Semaphore>(handles, count);
  for (const Ref<Semaphore>& semaphore : semaphores) {
    require(&semaphore->device() == &enqueue.device(), CL_INVALID_COMMAND_QUEUE,
            "a semaphore belongs to another device than the queue");
    enqueue.member<Semaphore>(semaphore->handle());
  }
  require(!enqueue.waits_for_failure(), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
          "an event in the wait list has failed");
  return semaphores;
}

Answered query(const Semaphore& semaphore, cl_semaphore_info_khr name, InfoWriter out) {
  switch (name) {
    case CL_SEMAPHORE_CONTEXT_KHR: return out.value<cl_context>(semaphore.context().handle());
    case CL_SEMAPHORE_REFERENCE_COUNT_KHR: return out.value<cl_uint>(semaphore.reference_count());
    case CL_SEMAPHORE_PROPERTIES_KHR: return out.array<cl_properties>(semaphore.properties());
    case CL_SEMAPHORE_TYPE_KHR:
      return out.value<cl_semaphore_type_khr>(CL_SEMAPHORE_TYPE_BINARY_KHR);
    case CL_SEMAPHORE_PAYLOAD_KHR:
      return out.value<cl_semaphore_payload_khr>(semaphore.is_signalled() ? 1 : 0);
    case CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR:
      return out.value<cl_device_id>(semaphore.device().handle());
    default: unknown_query(name);
  }
}

}  // namespace

cl_semaphore_khr clCreateSemaphoreWithPropertiesKHR(cl_context context,
                                                    const cl_semaphore_properties_khr* properties,
                                                    cl_int* status_out) {
  return guard(status_out, [&] { return create(from_handle<Context>(context), properties); });
}

cl_int clRetainSemaphoreKHR(cl_semaphore_khr handle) { return retain_handle<Semaphore>(handle); }

cl_int clReleaseSemaphoreKHR(cl_semaphore_khr handle) { return release_handle<Semaphore>(handle); }

cl_int clGetSemaphoreInfoKHR(cl_semaphore_khr handle, cl_semaphore_info_khr name, size_t capacity,
                             void* value, size_t* size_out) {
  return guard([&] { query(from_handle<Semaphore>(handle), name, {capacity, value, size_out}); });
}

cl_int clEnqueueSignalSemaphoresKHR(cl_command_queue queue, cl_uint count,
                                    const cl_semaphore_khr* handles,
                                    const cl_semaphore_payload_khr* /*payloads*/,
                                    cl_uint wait_count, const cl_event* wait_list,
                                    cl_event* event_out) {
  return guard([&] {
    const Enqueue enqueue(queue, wait_count, wait_list, event_out);
    const auto semaphores = enqueued_semaphores(enqueue, count, handles);
    const Ref<Command> signal =
        enqueue.submit_command(CL_COMMAND_SEMAPHORE_SIGNAL_KHR, false, nullptr);
    for (const Ref<Semaphore>& semaphore : semaphores) semaphore->add_signal(*signal);
  });
}

cl_int clEnqueueWaitSemaphoresKHR(cl_command_queue queue, cl_uint count,
                                  const cl_semaphore_khr* handles,
                                  const cl_semaphore_payload_khr* /*payloads*/, cl_uint wait_count,
                                  const cl_event* wait_list, cl_event* event_out) {
  return guard([&] {
    const Enqueue enqueue(queue, wait_count, wait_list, event_out);
    const auto semaphores = enqueued_semaphores(enqueue, count, handles);
    const Ref<Command> wait =
        enqueue.submit_command(CL_COMMAND_SEMAPHORE_WAIT_KHR, false, nullptr, semaphores.size());
    for (const Ref<Semaphore>& semaphore : semaphores) semaphore->add_wait(*wait);
  });
}

// It is cl_khr_external_semaphore's, but clients of cl_khr_semaphore look it up too.
cl_int clGetSemaphoreHandleForTypeKHR(cl_semaphore_khr handle, cl_device_id device,
                                      cl_external_semaphore_handle_type_khr /*type*/,
                                      size_t /*capacity*/, void* /*value*/, size_t* /*size_out*/) {
  return guard([&] {
    device_in(from_handle<Semaphore>(handle).context(), device);
    fail(CL_INVALID_VALUE, "the semaphore cannot be exported");
  });
}
