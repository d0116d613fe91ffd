#include <CL/cl_ext.h>

#include <optional>
#include <set>

#include "api/enqueue.h"
#include "api/info.h"
#include "api/lookup.h"
#include "runtime/enqueue/device_queue.h"
#include "runtime/schedule/command.h"

using namespace trefoil;

namespace {

constexpr cl_command_queue_properties host_properties =
    CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;
constexpr cl_command_queue_properties device_properties =
    CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT;

// Both kinds of hint have the same three values.
QueueHints::Level level_of(cl_queue_properties value) {
  switch (value) {
    case CL_QUEUE_PRIORITY_HIGH_KHR: return QueueHints::Level::high;
    case CL_QUEUE_PRIORITY_MED_KHR: return QueueHints::Level::medium;
    case CL_QUEUE_PRIORITY_LOW_KHR: return QueueHints::Level::low;
    default: fail(CL_INVALID_VALUE, "a priority or a throttle is high, medium or low, not ", value);
  }
}

Ref<DeviceQueue> make_device_queue(Context& context, Device& device,
                                   cl_command_queue_properties bits,
                                   std::optional<cl_queue_properties> size,
                                   std::vector<cl_queue_properties> list) {
  require(device.features().device_enqueue, CL_INVALID_QUEUE_PROPERTIES, device.name(),
          " has no queues on the device");
  require(bits & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, CL_INVALID_VALUE,
          "CL_QUEUE_ON_DEVICE needs CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE");
  const Limits& limits = device.limits();
  const cl_queue_properties bytes = size.value_or(limits.preferred_device_queue);
  require(bytes != 0 && bytes <= limits.max_device_queue, CL_INVALID_VALUE,
          "a queue on the device has 1 to ", limits.max_device_queue, " bytes, not ", bytes);
  return DeviceQueue::make(context, device, {bits, static_cast<cl_uint>(bytes), std::move(list)});
}

cl_command_queue make_queue(cl_context context_handle, cl_device_id device_handle,
                            cl_command_queue_properties bits,
                            const cl_queue_properties* properties) {
  auto& context = from_handle<Context>(context_handle);
  auto& device = device_in(context, device_handle);
  auto list = copy_properties(properties);
  std::set<cl_queue_properties> seen;
  QueueHints hints;
  std::optional<cl_queue_properties> size;
  for (size_t index = 0; index + 1 < list.size(); index += 2) {
    const auto name = list[index];
    const auto value = list[index + 1];
    require(seen.insert(name).second, CL_INVALID_VALUE, "property ", name, " is given twice");
    switch (name) {
      case CL_QUEUE_PROPERTIES: bits = value; break;
      case CL_QUEUE_PRIORITY_KHR: hints.priority = level_of(value); break;
      case CL_QUEUE_THROTTLE_KHR: hints.throttle = level_of(value); break;
      case CL_QUEUE_SIZE: size = value; break;
      default: fail(CL_INVALID_VALUE, "property ", name, " is not supported");
    }
  }
  require(!(bits & ~(host_properties | device_properties)), CL_INVALID_VALUE,
          "there is an unknown bit in the queue's properties");
  if (bits & CL_QUEUE_ON_DEVICE) {
    require(properties, CL_INVALID_QUEUE_PROPERTIES,
            "only clCreateCommandQueueWithProperties makes queues on the device");
    require(!seen.contains(CL_QUEUE_PRIORITY_KHR) && !seen.contains(CL_QUEUE_THROTTLE_KHR),
            CL_INVALID_QUEUE_PROPERTIES, "a queue on the device takes no hints");
    return publish(make_device_queue(context, device, bits, size, std::move(list)));
  }
  require(!(bits & CL_QUEUE_ON_DEVICE_DEFAULT) && !size, CL_INVALID_VALUE,
          "CL_QUEUE_ON_DEVICE_DEFAULT and CL_QUEUE_SIZE need CL_QUEUE_ON_DEVICE");
  return publish(make_ref<Queue>(context, device, bits, hints, std::move(list)));
}

bool is_on_device(cl_command_queue handle) {
  return dynamic_cast<DeviceQueue*>(Call::look_up(handle));
}

cl_uint size_of(const DeviceQueue& queue) { return queue.size(); }
cl_uint size_of(const Queue&) {
  fail(CL_INVALID_COMMAND_QUEUE, "only a queue on the device has a size");
}

template <typename AnyQueue>
Answered query(const AnyQueue& queue, cl_command_queue_info name, InfoWriter out) {
  switch (name) {
    case CL_QUEUE_CONTEXT: return out.value<cl_context>(queue.context().handle());
    case CL_QUEUE_DEVICE: return out.value<cl_device_id>(queue.device().handle());
    case CL_QUEUE_REFERENCE_COUNT: return out.value<cl_uint>(queue.reference_count());
    case CL_QUEUE_PROPERTIES: return out.value<cl_command_queue_properties>(queue.properties());
    case CL_QUEUE_PROPERTIES_ARRAY: return out.array<cl_queue_properties>(queue.property_list());
    case CL_QUEUE_DEVICE_DEFAULT: {
      const auto found = DeviceQueue::default_of(queue.context(), queue.device());
      return out.value<cl_command_queue>(found ? found->handle() : nullptr);
    }
    case CL_QUEUE_SIZE: return out.value<cl_uint>(size_of(queue));
    default: unknown_query(name);
  }
}

}  // namespace

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device,
                                      cl_command_queue_properties bits, cl_int* status_out) {
  return guard(status_out, [&] { return make_queue(context, device, bits, nullptr); });
}

cl_command_queue clCreateCommandQueueWithProperties(cl_context context, cl_device_id device,
                                                    const cl_queue_properties* properties,
                                                    cl_int* status_out) {
  return guard(status_out, [&] { return make_queue(context, device, 0, properties); });
}

cl_int clRetainCommandQueue(cl_command_queue queue) {
  return is_on_device(queue) ? retain_handle<DeviceQueue>(queue) : retain_handle<Queue>(queue);
}

cl_int clReleaseCommandQueue(cl_command_queue queue) {
  return is_on_device(queue) ? release_handle<DeviceQueue>(queue) : release_handle<Queue>(queue);
}

cl_int clGetCommandQueueInfo(cl_command_queue queue, cl_command_queue_info name, size_t capacity,
                             void* value, size_t* size_out) {
  return guard([&] {
    const InfoWriter out{capacity, value, size_out};
    is_on_device(queue) ? query(from_handle<DeviceQueue>(queue), name, out)
                        : query(from_handle<Queue>(queue), name, out);
  });
}

cl_int clSetDefaultDeviceCommandQueue(cl_context context_handle, cl_device_id device_handle,
                                      cl_command_queue handle) {
  return guard([&] {
    const auto& context = from_handle<Context>(context_handle);
    const Device& device = device_in(context, device_handle);
    require(device.features().device_enqueue, CL_INVALID_OPERATION, device.name(),
            " has no queues on the device");
    auto& queue = from_handle<DeviceQueue>(handle);
    require(&queue.context() == &context && &queue.device() == &device, CL_INVALID_COMMAND_QUEUE,
            "the queue is of another context or device");
    queue.make_default();
  });
}

// Commands run without being flushed.
cl_int clFlush(cl_command_queue queue) {
  return guard([&] { from_handle<Queue>(queue); });
}

cl_int clFinish(cl_command_queue queue) {
  return guard([&] { Command::finish_all(from_handle<Queue>(queue)); });
}

cl_int clEnqueueMarkerWithWaitList(cl_command_queue queue, cl_uint count, const cl_event* events,
                                   cl_event* event_out) {
  return guard([&] {
    Enqueue(queue, count, events, event_out).submit_action(CL_COMMAND_MARKER, false, nullptr);
  });
}

cl_int clEnqueueBarrierWithWaitList(cl_command_queue queue, cl_uint count, const cl_event* events,
                                    cl_event* event_out) {
  return guard([&] {
    Enqueue(queue, count, events, event_out).submit_action(CL_COMMAND_BARRIER, false, nullptr);
  });
}

cl_int clEnqueueMarker(cl_command_queue queue, cl_event* event_out) {
  return guard([&] {
    const Enqueue enqueue(queue, 0, nullptr, event_out);
    require(event_out != nullptr, CL_INVALID_VALUE, "the event output is null");
    enqueue.submit_action(CL_COMMAND_MARKER, false, nullptr);
  });
}

cl_int clEnqueueBarrier(cl_command_queue queue) {
  return guard([&] {
    Enqueue(queue, 0, nullptr, nullptr).submit_action(CL_COMMAND_BARRIER, false, nullptr);
  });
}

cl_int clEnqueueWaitForEvents(cl_command_queue queue, cl_uint count, const cl_event* events) {
  return guard([&] {
    from_handle<Queue>(queue);
    // This call has other codes for a bad list than the rest.
    require(events && count > 0, CL_INVALID_VALUE, "there are no events");
    from_handles<Event>(events, count);
    Enqueue(queue, count, events, nullptr).submit_action(CL_COMMAND_BARRIER, false, nullptr);
  });
}
