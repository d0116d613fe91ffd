#include "runtime/schedule/callbacks.h"

#include <utility>

#include "util/made_once.h"

namespace trefoil {
namespace {

thread_local bool deferring = false;

}  // namespace

TaskPool& callback_pool() {
  return made_once([] { return TaskPool("trefoil-notify", 1, false); });
}

DestructorCallbacks::Deferred::Deferred() : outer_(std::exchange(deferring, true)) {}

DestructorCallbacks::Deferred::~Deferred() { deferring = outer_; }

DestructorCallbacks::~DestructorCallbacks() {
  if (deferring && !callbacks_.empty()) {
    const Lock lock = lock_scheduler();
    callback_pool().add(callbacks_);
  }
  for (; !callbacks_.empty(); callbacks_.pop_front()) callbacks_.front()();
}

void DestructorCallbacks::add(std::function<void()> callback) {
  TaskPool& pool = callback_pool();
  TaskPool::Tasks task{std::move(callback)};
  const Lock lock = lock_scheduler();
  pool.prepare();
  callbacks_.splice(callbacks_.begin(), task);
}

}  // namespace trefoil
