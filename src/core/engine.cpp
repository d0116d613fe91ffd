#include "core/engine.h"

#include "core/error.h"

namespace trefoil {

Engine::Engine(unsigned max_threads, bool survives_fork)
    : crew_("trefoil-queue", max_threads,
            [this](Lock& lock) { return work(lock, nullptr, nullptr); }),
      survives_fork_(survives_fork) {}

void Engine::require_usable() const {
  if (!is_forked_child()) return;
  require_intact_process();
  require(survives_fork_, CL_OUT_OF_RESOURCES,
          "this device cannot be used in a process that was forked after it was found");
}

void Engine::prepare() {
  require_usable();
  crew_.prepare();
}

void Engine::wake_now() noexcept {
  if (has_work()) crew_.wake_now();
}

void Engine::wake_soon() noexcept {
  if (has_work()) crew_.wake_soon();
}

void Engine::wake_unless_served() noexcept {
  if (!served_) wake_now();
}

bool Engine::help(Lock& lock, const Queue& queue, const Command* only) {
  require_usable();
  if (work(lock, &queue, only)) return true;
  wake_now();
  return false;
}

}  // namespace trefoil
