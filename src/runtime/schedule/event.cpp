#include "runtime/schedule/event.h"

#include "runtime/objects/error.h"
#include "runtime/schedule/command.h"
#include "util/made_once.h"

namespace trefoil {
namespace {

// One thread, so that callbacks come in the order of their events. Made before the lock is taken.
TaskPool* callback_pool = nullptr;

}  // namespace

void Event::wait() {
  Lock lock = lock_scheduler();
  wait(lock);
}

void Event::wait(Lock& lock) {
  while (!finished()) sleep(lock);
}

void Event::sleep(Lock& lock) {
  Crew::resume_all();
  awaited_ = true;
  event_finished().wait(lock);
}

void Event::add_callback(cl_int trigger, std::function<void(cl_int)> callback) {
  made_once([] { return callback_pool = new TaskPool("trefoil-notify", 1); });
  TaskPool::Tasks task{[event = Ref(*this), trigger, callback = std::move(callback)] {
    const cl_int status = event->status();
    callback(status < CL_COMPLETE ? status : trigger);
  }};
  if (const Lock lock = lock_scheduler(); status() > trigger) {
    callback_pool->prepare();
    callbacks_[trigger].splice(callbacks_[trigger].end(), task);
    return;
  }
  task.front()();
}

void Event::advance(cl_int status) noexcept {
  status_.store(status, std::memory_order_release);
  for (cl_int trigger = CL_SUBMITTED; trigger >= std::max(status, CL_COMPLETE); --trigger) {
    if (!callbacks_[trigger].empty()) callback_pool->add(callbacks_[trigger]);
  }
}

Ref<Event> Event::conclude(cl_int status) noexcept {
  advance(status);
  for (const auto [command, shares_failure] : std::exchange(dependents_, {})) {
    command->unblock(shares_failure && status != CL_COMPLETE);
  }
  if (awaited_) event_finished().notify_all();
  return std::move(self_);
}

void UserEvent::finish(cl_int status) {
  Ref<Event> last_reference;
  const Lock lock = lock_scheduler();
  require(!finished(), CL_INVALID_OPERATION, "the event's status has been set before");
  Crew::resume_all();
  last_reference = conclude(status);
}

}  // namespace trefoil
