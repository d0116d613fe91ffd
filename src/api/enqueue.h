#pragma once

#include <utility>
#include <vector>

#include "api/guard.h"
#include "runtime/schedule/execution.h"
#include "runtime/schedule/queue.h"

namespace trefoil {

class Command;
class Event;

// What every clEnqueue* call has in common. Making one checks the queue and the wait list.
//
//   const Enqueue enqueue(queue, wait_count, wait_list, event_out);
//   auto& buffer = enqueue.member<Buffer>(handle);
//   enqueue.submit(CL_COMMAND_READ_BUFFER, blocking,
//                  [=, buffer = Ref(buffer)](Execution& execution) { ... });
class Enqueue {
 public:
  Enqueue(cl_command_queue queue, cl_uint wait_count, const cl_event* wait_list,
          cl_event* event_out);
  virtual ~Enqueue() = default;

  Context& context() const { return queue_.context(); }
  Device& device() const { return queue_.device(); }
  bool waits_for_failure() const;

  // from_handle(), and CL_INVALID_CONTEXT for an object of another context than the queue's.
  template <typename T>
  T& member(typename T::Handle handle, cl_int code = T::invalid_code) const {
    T& object = from_handle<T>(handle, code);
    require(&object.context() == &context(), CL_INVALID_CONTEXT,
            "an argument belongs to another context than the queue");
    return object;
  }

  // `function` takes an Execution&. A blocking call throws if the command fails.
  template <typename Function>
  void submit(cl_command_type type, bool blocking, Function function, svm::Uses uses = {}) const {
    submit_action(type, blocking, action_of(std::move(function), std::move(uses)));
  }
  // A null action is a command that only takes its place in the order.
  virtual void submit_action(cl_command_type type, bool blocking, ActionPointer action) const;
  // Always to the queue. See Command::enqueue().
  Ref<Command> submit_command(cl_command_type type, bool blocking, ActionPointer action,
                              unsigned promised = 0) const;

 protected:
  explicit Enqueue(Queue& queue) : queue_(queue) {}

 private:
  Queue& queue_;
  std::vector<Event*> wait_list_;
  cl_event* event_out_ = nullptr;
};

}  // namespace trefoil
