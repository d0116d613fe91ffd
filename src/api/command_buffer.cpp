// Making, finalizing and enqueueing command buffers.

#include "api/info.h"
#include "api/recorder.h"

using namespace trefoil;

namespace {

Answered query(const CommandBuffer& buffer, cl_uint name, InfoWriter out) {
  switch (name) {
    case CL_COMMAND_BUFFER_NUM_QUEUES_KHR: return out.value<cl_uint>(1);
    case CL_COMMAND_BUFFER_QUEUES_KHR: return out.value<cl_command_queue>(buffer.queue().handle());
    case CL_COMMAND_BUFFER_CONTEXT_KHR: return out.value<cl_context>(buffer.context().handle());
    case CL_COMMAND_BUFFER_REFERENCE_COUNT_KHR: return out.value<cl_uint>(buffer.reference_count());
    case CL_COMMAND_BUFFER_STATE_KHR: return out.value<cl_command_buffer_state_khr>(buffer.state());
    case CL_COMMAND_BUFFER_PROPERTIES_ARRAY_KHR:
      return out.array<cl_properties>(buffer.properties());
    default: unknown_query(name);
  }
}

}  // namespace

cl_command_buffer_khr khr::clCreateCommandBufferKHR(cl_uint queue_count,
                                                    const cl_command_queue* queues,
                                                    const cl_properties* properties,
                                                    cl_int* status_out) {
  return guard(status_out, [&] {
    require(queue_count == 1 && queues, CL_INVALID_VALUE, "a command buffer takes one queue");
    auto& queue = from_handle<Queue>(queues[0]);
    // Any buffer may be in use several times at once, and no assertion would make it faster.
    BitsProperty flags{CL_COMMAND_BUFFER_FLAGS_KHR,
                       CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR | CL_COMMAND_BUFFER_MUTABLE_KHR, 0};
    BitsProperty assertions{CL_COMMAND_BUFFER_MUTABLE_DISPATCH_ASSERTS_KHR,
                            CL_MUTABLE_DISPATCH_ASSERT_NO_ADDITIONAL_WORK_GROUPS_KHR, 0};
    read_properties(properties, {&flags, &assertions});
    return make_ref<CommandBuffer>(queue, (flags.value & CL_COMMAND_BUFFER_MUTABLE_KHR) != 0,
                                   copy_properties(properties));
  });
}

cl_int khr::clRetainCommandBufferKHR(cl_command_buffer_khr handle) {
  return retain_handle<CommandBuffer>(handle);
}

cl_int khr::clReleaseCommandBufferKHR(cl_command_buffer_khr handle) {
  return release_handle<CommandBuffer>(handle);
}

cl_int khr::clFinalizeCommandBufferKHR(cl_command_buffer_khr handle) {
  return guard([&] { from_handle<CommandBuffer>(handle).finalize(); });
}

cl_int khr::clEnqueueCommandBufferKHR(cl_uint queue_count, cl_command_queue* queues,
                                      cl_command_buffer_khr handle, cl_uint wait_count,
                                      const cl_event* wait_list, cl_event* event_out) {
  return guard([&] {
    auto& buffer = from_handle<CommandBuffer>(handle);
    ActionPointer replay = buffer.replay();
    require(queue_count == (queues ? 1 : 0), CL_INVALID_VALUE,
            "a command buffer takes a list of one queue, or no list and a count of zero");
    const Enqueue enqueue(queues ? queues[0] : buffer.queue().handle(), wait_count, wait_list,
                          event_out);
    require(&enqueue.context() == &buffer.context(), CL_INVALID_CONTEXT,
            "the queue belongs to another context than the command buffer");
    require(&enqueue.device() == &buffer.queue().device(), CL_INVALID_DEVICE,
            "the queue has another device than the one that the commands were recorded for");
    enqueue.submit_action(CL_COMMAND_COMMAND_BUFFER_KHR, false, std::move(replay));
  });
}

cl_int khr::clGetCommandBufferInfoKHR(cl_command_buffer_khr handle, cl_uint name, size_t capacity,
                                      void* value, size_t* size_out) {
  return guard([&] {
    query(from_handle<CommandBuffer>(handle), name, {capacity, value, size_out});
  });
}
