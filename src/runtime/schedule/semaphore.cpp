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

void Semaphore::drop_finished() {
  while (!pairs_.empty() && pairs_.front().wait && pairs_.front().wait->finished()) {
    pairs_.pop_front();
  }
}

void Semaphore::add_signal(Command& signal) {
  const std::lock_guard lock(mutex_);
  drop_finished();
  auto open = pairs_.end();
  while (open != pairs_.begin() && !std::prev(open)->signal) --open;
  if (open != pairs_.end()) {
    open->signal = signal;
    open->wait->keep_promise(&signal);
  } else if (!pairs_.empty() && !pairs_.back().wait) {
    // Two signals in a row make one, as the later of them.
    pairs_.back().signal = signal;
  } else {
    pairs_.push_back({.signal = signal});
  }
}

void Semaphore::add_wait(Command& wait) {
  const std::lock_guard lock(mutex_);
  drop_finished();
  if (!pairs_.empty() && !pairs_.back().wait) {
    pairs_.back().wait = wait;
    wait.keep_promise(pairs_.back().signal.get());
  } else {
    pairs_.push_back({.wait = wait});
  }
}

}  // namespace trefoil
