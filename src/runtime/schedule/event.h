#pragma once

#include <array>
#include <atomic>
#include <functional>
#include <vector>

#include "runtime/objects/context.h"
#include "runtime/schedule/threads.h"

namespace trefoil {

class Command;
class Engine;

// A node of the graph of work. An event knows the commands that wait for it, and a command only
// how many events it still waits for, so no chain is ever walked or freed by recursion.
class Event : public ContextObject<cl_event, CL_INVALID_EVENT> {
 public:
  cl_int status() const { return status_.load(std::memory_order_acquire); }
  bool finished() const { return status() <= CL_COMPLETE; }
  virtual cl_command_type type() const = 0;

  // Returns once the event has finished, well or not.
  void wait();

  // Calls `callback` with the status once it is `trigger` or beyond: at once if it already is, and
  // otherwise on the driver's callback thread.
  void add_callback(cl_int trigger, std::function<void(cl_int)> callback);

 protected:
  Event(Context& context, cl_int status) : ContextObject(context), status_(status) {}

  // The rest needs the scheduler's lock.
  virtual void wait(Lock& lock);
  void advance(cl_int status) noexcept;
  // Sets the final status. The result may be the last reference: drop it after the lock.
  [[nodiscard]] Ref<Event> conclude(cl_int status) noexcept;
  // Sleeps until this event or some other has finished. The event may be gone by then.
  void sleep(Lock& lock);

 private:
  friend class Command;

  // What the end of an event means to a command.
  enum class Tie : uint8_t {
    order,      // It is later in a queue, and waits.
    wait_list,  // It waits, and shares a failure.
    stream,     // It has followed the event into a device's stream, and still shares a failure.
  };
  struct Dependent {
    Command* command;
    Tie tie;
  };

  void add_dependent(Command& command, Tie tie) {
    dependents_.push_back({&command, tie});
    if (!self_) self_ = *this;
  }
  // Whether work that `engine` starts from now on is sure to come after this event's.
  virtual bool is_ahead_on(const Engine& /*engine*/) const { return false; }

  std::atomic<cl_int> status_;
  bool awaited_ = false;
  Ref<Event> self_;  // While unfinished work needs the event.
  std::vector<Dependent> dependents_;
  std::array<TaskPool::Tasks, CL_SUBMITTED + 1> callbacks_;  // By the status that they wait for.
};

class UserEvent final : public Event {
 public:
  explicit UserEvent(Context& context) : Event(context, CL_SUBMITTED) {}

  cl_command_type type() const override { return CL_COMMAND_USER; }
  void finish(cl_int status);
};

}  // namespace trefoil
