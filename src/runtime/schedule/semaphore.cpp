#include "runtime/schedule/semaphore.h"

#include <algorithm>
#include <mutex>

namespace trefoil {

Semaphore::~Semaphore() {
  for (const auto& [signal, wait] : pairs_) {
    if (!signal) wait->keep_promise(nullptr);
  }
}

bool Semaphore::is_signalled() const {
  const std::lock_guard lock(mutex_);
  return std::ranges::any_of(pairs_, [](const Pair& pair) {
    return pair.signal && pair.signal->status() == CL_COMPLETE &&
           !(pair.wait && pair.wait->finished());
  });
}

// The oldest pair that lacks this half, or else a new one.
Semaphore::Pair& Semaphore::pair_without(Ref<Command> Pair::*half) {
  while (!pairs_.empty() && pairs_.front().wait && pairs_.front().wait->finished()) {
    pairs_.pop_front();
  }
  const auto open =
      std::ranges::partition_point(pairs_, [=](const Pair& pair) { return bool(pair.*half); });
  return open != pairs_.end() ? *open : pairs_.emplace_back();
}

void Semaphore::add(Ref<Command> Pair::*half, Command& command) {
  const std::lock_guard lock(mutex_);
  Pair& pair = pair_without(half);
  pair.*half = command;
  if (pair.signal && pair.wait) pair.wait->keep_promise(pair.signal.get());
}

void Semaphore::add_wait(Command& wait) noexcept {
  try {
    add(&Pair::wait, wait);
  } catch (const std::bad_alloc&) {
    wait.keep_promise(nullptr);
  }
}

}  // namespace trefoil
