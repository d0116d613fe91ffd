#include "util/working.h"

#include <pthread.h>
#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <stdexcept>
#include <thread>

#include "util/made_once.h"

namespace trefoil {
namespace {

using namespace std::chrono_literals;

// A kernel may never end, and the process must.
constexpr auto longest_wait = 3s;

std::atomic<int> at_work = 0;
std::atomic<int> in_libraries = 0;
std::atomic<bool> exiting = false;
std::atomic<bool> closed = false;
std::atomic<const Background*> threads = nullptr;

template <typename Condition>
void wait_while(Condition busy) {
  const auto deadline = std::chrono::steady_clock::now() + longest_wait;
  while (busy() && std::chrono::steady_clock::now() < deadline) std::this_thread::sleep_for(1ms);
}

void pause_threads() {
  exiting = true;
  const Background& background = *threads;
  wait_while([&] {
    // Work that ends may leave a device busy.
    const bool was_at_work = at_work > 0;
    return background.pause() || was_at_work || at_work > 0;
  });
  background.paused();
}

void close_libraries() {
  if (!closed.exchange(true)) wait_while([] { return in_libraries > 0; });
}

// The libraries were loaded before this code, and so are destroyed after this handler has run. A
// forked child has none of the threads that use them.
[[maybe_unused]] const int registered =
    std::atexit(close_libraries) | pthread_atfork(nullptr, nullptr, [] { in_libraries = 0; });

// In exit(), the main thread's objects are destroyed before any handler runs, even before those
// that a library registers in the middle of the work.
class MainThreadEnd {
 public:
  // In pthread_exit() they may be destroyed too, and the process goes on. Only there does the
  // destructor of a key follow.
  MainThreadEnd() {
    const pthread_key_t key = made_once([] {
      pthread_key_t made{};
      pthread_key_create(&made, [](void*) {
        exiting = false;
        threads.load()->resume();
      });
      return made;
    });
    if (gettid() == getpid()) pthread_setspecific(key, this);
  }
  ~MainThreadEnd() {
    if (gettid() == getpid()) pause_threads();
  }
};

}  // namespace

Working::Working() noexcept { ++at_work; }

Working::Working(LibraryUse& use) : use_(&use) {
  ++in_libraries;
  if (!closed) return;
  --in_libraries;
  throw std::runtime_error("the process is exiting, and has shut down libraries that this needs");
}

Working::~Working() {
  if (use_ && !use_->seen.test_and_set()) std::atexit(close_libraries);
  --(use_ ? in_libraries : at_work);
}

bool exit_has_begun() { return exiting; }

bool libraries_are_closed() { return closed; }

void pause_at_exit(const Background& background, bool has_new_thread) {
  threads.store(&background, std::memory_order_release);
  thread_local const MainThreadEnd end;
  // For exit() on another thread. Registered this late to run before most of Mesa's and LLVM's.
  if (has_new_thread) std::atexit(pause_threads);
}

bool forget_parents_work() { return at_work.exchange(0) != 0; }

}  // namespace trefoil
