#include "util/background_job.h"

#include <pthread.h>

#include <atomic>
#include <chrono>
#include <memory>
#include <thread>
#include <utility>

#include "util/u_thread.h"
#include "util/working.h"

namespace trefoil {
namespace {

using Work = std::function<void()>;

std::atomic_flag busy;

// A child would otherwise find locks held by a thread that it does not have, at a moment that the
// application can know nothing of.
void wait_before_fork() {
  while (busy.test_and_set()) std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

void release() { busy.clear(); }

int run(void* handed) {
  u_thread_setname("trefoil-tuner");
  try {
    // Once exit() has come to the libraries, not even the work's values may be destroyed.
    static LibraryUse use;
    const Working working(use);
    const std::unique_ptr<Work> work(static_cast<Work*>(handed));
    // LLVM makes static objects in the middle of a compile, which exit() would destroy before it
    // comes to any handler of ours. So this work must end in exit()'s first step.
    const Working awaited;
    if (!exit_has_begun()) (*work)();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): it was only worth a try.
  }
  release();
  return 0;
}

}  // namespace

bool try_in_background(Work work) {
  [[maybe_unused]] static const int registered = pthread_atfork(wait_before_fork, release, release);
  auto handed = std::make_unique<Work>(std::move(work));
  if (busy.test_and_set()) return false;
  thrd_t thread{};
  if (u_thread_create(&thread, run, handed.get()) != thrd_success) {
    release();
    return false;
  }
  std::ignore = handed.release();
  thrd_detach(thread);
  return true;
}

}  // namespace trefoil
