#include "util/library_use.h"

#include <pthread.h>

#include <chrono>
#include <cstdlib>
#include <stdexcept>
#include <thread>

namespace trefoil {
namespace {

using namespace std::chrono_literals;

constexpr auto longest_wait = 3s;

std::atomic<bool> closed = false;
std::atomic<int> users = 0;

void close_libraries() {
  if (closed.exchange(true)) return;
  const auto deadline = std::chrono::steady_clock::now() + longest_wait;
  while (users > 0 && std::chrono::steady_clock::now() < deadline) std::this_thread::sleep_for(1ms);
}

// The libraries were loaded before this code, and so are destroyed after this handler has run. A
// forked child has none of the threads that use them.
[[maybe_unused]] const int registered =
    std::atexit(close_libraries) | pthread_atfork(nullptr, nullptr, [] { users = 0; });

}  // namespace

LibraryUse::LibraryUse(Kind& kind) : kind_(kind) {
  ++users;
  if (!closed) return;
  --users;
  throw std::runtime_error("the process is exiting, and has shut down libraries that this needs");
}

bool LibraryUse::is_too_late() { return closed; }

LibraryUse::~LibraryUse() {
  if (!kind_.seen.test_and_set()) std::atexit(close_libraries);
  --users;
}

}  // namespace trefoil
