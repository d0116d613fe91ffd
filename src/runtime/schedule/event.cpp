#include "runtime/schedule/event.h"

#include "runtime/objects/error.h"
#include "runtime/schedule/callbacks.h"
#include "runtime/schedule/command.h"

namespace trefoil {

void Event::wait() {
  Lock lock = lock_scheduler();
  wait(lock);
}

void Event::wait(Lock& lock) {
  while (!finished()) sleep(lock);
}

void Event::sleep(Lock& lock) {
  WorkerGroup::resume_all();
  awaited_ = true;
  event_finished().wait(lock);
}

void Event::add_callback(cl_int trigger, std::function<void(cl_int)> callback) {
  TaskPool& pool = callback_pool();
  TaskPool::Tasks task{[event = Ref(*this), trigger, callback = std::move(callback)] {
    const cl_int status = event->status();
    callback(status < CL_COMPLETE ? status : trigger);
  }};
  if (const Lock lock = lock_scheduler(); status() > trigger) {
    pool.prepare();
    callbacks_[trigger].splice(callbacks_[trigger].end(), task);
    return;
  }
  task.front()();
}

void Event::advance(cl_int status) noexcept {
  status_.store(status, std::memory_order_release);
  for (cl_int trigger = CL_SUBMITTED; trigger >= std::max(status, CL_COMPLETE); --trigger) {
    if (!callbacks_[trigger].empty()) callback_pool().add(callbacks_[trigger]);
  }
}

Ref<Event> Event::conclude(cl_int status) noexcept {
  advance(status);
  for (const Dependent& dependent : std::exchange(dependents_, {})) {
    dependent.command->hear_of_end(dependent.tie, status);
  }
  if (awaited_) event_finished().notify_all();
  return std::move(self_);
}

void UserEvent::finish(cl_int status) {
  Ref<Event> last_reference;
  const Lock lock = lock_scheduler();
  require(!finished(), CL_INVALID_OPERATION, "the event's status has been set before");
  WorkerGroup::resume_all();
  last_reference = conclude(status);
}

}  // namespace trefoil
