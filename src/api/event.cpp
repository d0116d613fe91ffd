#include "api/guard.h"
#include "api/info.h"
#include "runtime/schedule/command.h"
#include "util/trace.h"

using namespace trefoil;

namespace {

Answered query(const Event& event, cl_event_info name, InfoWriter out) {
  const auto* command = dynamic_cast<const Command*>(&event);
  switch (name) {
    case CL_EVENT_COMMAND_QUEUE:
      return out.value<cl_command_queue>(command ? command->queue().handle() : nullptr);
    case CL_EVENT_CONTEXT: return out.value<cl_context>(event.context().handle());
    case CL_EVENT_COMMAND_TYPE: return out.value<cl_command_type>(event.type());
    case CL_EVENT_REFERENCE_COUNT: return out.value<cl_uint>(event.reference_count());
    case CL_EVENT_COMMAND_EXECUTION_STATUS:
      if (command) command->hurry();
      return out.value<cl_int>(event.status());
    default: unknown_query(name);
  }
}

cl_ulong Profile::*time_named(cl_profiling_info name) {
  switch (name) {
    case CL_PROFILING_COMMAND_QUEUED: return &Profile::queued;
    case CL_PROFILING_COMMAND_SUBMIT: return &Profile::submitted;
    case CL_PROFILING_COMMAND_START: return &Profile::started;
    case CL_PROFILING_COMMAND_END: return &Profile::ended;
    case CL_PROFILING_COMMAND_COMPLETE: return &Profile::completed;
    default: unknown_query(name);
  }
}

}  // namespace

cl_event clCreateUserEvent(cl_context context, cl_int* status_out) {
  return guard(status_out, [&] { return make_ref<UserEvent>(from_handle<Context>(context)); });
}

cl_int clSetUserEventStatus(cl_event handle, cl_int status) {
  return guard([&] {
    auto& event = from_handle<UserEvent>(handle);
    require(status <= CL_COMPLETE, CL_INVALID_VALUE, "the status must be CL_COMPLETE or negative");
    event.finish(status);
  });
}

cl_int clRetainEvent(cl_event event) { return retain_handle<Event>(event); }

cl_int clReleaseEvent(cl_event event) { return release_handle<Event>(event); }

cl_int clWaitForEvents(cl_uint count, const cl_event* handles) {
  // A callback may release an event while this thread waits, and an error needs its context.
  std::vector<Ref<Event>> events;
  return guard([&] {
    require(handles && count > 0, CL_INVALID_VALUE, "there are no events");
    events = from_handles<Event>(handles, count);
    for (const auto& event : events) {
      require(&event->context() == &events.front()->context(), CL_INVALID_CONTEXT,
              "the events belong to different contexts");
    }
    const trace::Span waiting("wait", "clWaitForEvents");
    // The last one is most often the latest, so this thread sleeps only once.
    for (cl_uint index = count; index-- > 0;) events[index]->wait();
    for (cl_uint index = 0; index < count; ++index) {
      if (const cl_int status = events[index]->status(); status != CL_COMPLETE) {
        fail(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, "event ", index, " ended with ",
             error_name(status));
      }
    }
  });
}

cl_int clSetEventCallback(cl_event handle, cl_int trigger,
                          void(CL_CALLBACK* function)(cl_event, cl_int, void*), void* user_data) {
  return guard([&] {
    auto& event = from_handle<Event>(handle);
    require(function != nullptr, CL_INVALID_VALUE, "the callback is null");
    require(trigger >= CL_COMPLETE && trigger <= CL_SUBMITTED, CL_INVALID_VALUE,
            "the status must be CL_SUBMITTED, CL_RUNNING or CL_COMPLETE");
    if (const auto* command = dynamic_cast<const Command*>(&event)) command->hurry();
    event.add_callback(trigger, [=](cl_int status) { function(handle, status, user_data); });
  });
}

cl_int clGetEventInfo(cl_event event, cl_event_info name, size_t capacity, void* value,
                      size_t* size_out) {
  return guard([&] { query(from_handle<Event>(event), name, {capacity, value, size_out}); });
}

cl_int clGetEventProfilingInfo(cl_event event, cl_profiling_info name, size_t capacity, void* value,
                               size_t* size_out) {
  return guard([&] {
    auto* command = dynamic_cast<Command*>(&from_handle<Event>(event));
    const auto time = time_named(name);
    require(command && (command->queue().properties() & CL_QUEUE_PROFILING_ENABLE),
            CL_PROFILING_INFO_NOT_AVAILABLE,
            "the event is not from a queue with CL_QUEUE_PROFILING_ENABLE");
    require(command->status() == CL_COMPLETE, CL_PROFILING_INFO_NOT_AVAILABLE,
            "the command has not completed");
    InfoWriter(capacity, value, size_out).value<cl_ulong>(command->profile().*time);
  });
}
