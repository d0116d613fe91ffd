#include "runtime/schedule/engine.h"

namespace trefoil {

Engine::Engine(unsigned max_threads)
    : workers_("trefoil-queue", max_threads,
               {.work = [this](Lock& lock) { return work(lock, nullptr, nullptr); },
                .abandon = [this] { return !std::exchange(ready_, {}).empty(); },
                .device_is_busy = [this] { return device_is_busy(); }}) {}

void Engine::wake_now() noexcept {
  if (has_work()) workers_.wake_now();
}

void Engine::wake_soon() noexcept {
  if (has_work()) workers_.wake_soon();
}

void Engine::wake_unless_served() noexcept {
  if (!served_) wake_now();
}

bool Engine::help(Lock& lock, const Queue& queue, const Command* only) {
  if (work(lock, &queue, only)) return true;
  wake_now();
  return false;
}

}  // namespace trefoil
