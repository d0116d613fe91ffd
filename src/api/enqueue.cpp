#include "api/enqueue.h"

#include <algorithm>

#include "runtime/schedule/command.h"

namespace trefoil {

Enqueue::Enqueue(cl_command_queue queue, cl_uint wait_count, const cl_event* wait_list,
                 cl_event* event_out)
    : queue_(from_handle<Queue>(queue)), event_out_(event_out) {
  require((wait_count == 0) == (wait_list == nullptr), CL_INVALID_EVENT_WAIT_LIST,
          "the wait list and its count disagree");
  for (cl_event handle : std::span(wait_list, wait_count)) {
    wait_list_.push_back(&member<Event>(handle, CL_INVALID_EVENT_WAIT_LIST));
  }
}

bool Enqueue::waits_for_failure() const {
  return std::ranges::any_of(wait_list_,
                             [](const Event* event) { return event->status() < CL_COMPLETE; });
}

void Enqueue::submit_action(cl_command_type type, bool blocking, ActionPointer action) const {
  submit_command(type, blocking, std::move(action));
}

Ref<Command> Enqueue::submit_command(cl_command_type type, bool blocking, ActionPointer action,
                                     unsigned promised) const {
  auto command = Command::enqueue(queue_, type, wait_list_, std::move(action), blocking, promised);
  if (event_out_) *event_out_ = publish(command);
  return command;
}

}  // namespace trefoil
