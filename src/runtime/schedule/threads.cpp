#include "runtime/schedule/threads.h"

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <memory>
#include <thread>
#include <utility>

#include "util/made_once.h"
#include "util/object_mutex.h"

namespace trefoil {
namespace {

using namespace std::chrono_literals;

constexpr auto poll_interval = 100us;
constexpr unsigned polls_after_work = 30;
// A kernel may never end, and the process must.
constexpr auto longest_wait_at_exit = 3s;

// Trivially destructible, since the driver is used while the process exits.
std::mutex scheduler_mutex;
Crew* first_crew = nullptr;
bool paused = false;
std::atomic<unsigned> working = 0;
bool forked = false;
bool forked_while_working = false;

}  // namespace

SignalsBlocked::SignalsBlocked() {
  sigset_t blocked;
  sigfillset(&blocked);
  // A fault in a kernel must still reach the application's crash handler.
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGSYS, SIGTRAP}) {
    sigdelset(&blocked, fault);
  }
  pthread_sigmask(SIG_BLOCK, &blocked, &saved_);
}

SignalsBlocked::~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &saved_, nullptr); }

Lock lock_scheduler() { return Lock(scheduler_mutex); }

Working::Working() noexcept { ++working; }

Working::~Working() { --working; }

bool is_forked_child() { return forked; }

bool was_forked_at_work() { return forked_while_working; }

std::condition_variable& event_finished() {
  return made_once([] { return std::condition_variable(); });
}

Crew::Crew(const char* name, unsigned max_threads, std::function<bool(Lock&)> work,
           std::function<bool()> device_is_busy)
    : name_(name),
      max_threads_(max_threads),
      work_(std::move(work)),
      device_is_busy_(std::move(device_is_busy)) {
  made_once([] {
    return pthread_atfork([] { scheduler_mutex.lock(); }, [] { scheduler_mutex.unlock(); },
                          forget_threads);
  });
  const Lock lock = lock_scheduler();
  next_ = std::exchange(first_crew, this);
}

void Crew::forget_threads() {
  forked = true;
  forked_while_working |= working.exchange(0) != 0 || ObjectMutex::any_is_in_use();
  // A condition variable that still counts the parent's waiters would block a notification.
  std::construct_at(&event_finished());
  for (Crew* crew = first_crew; crew; crew = crew->next_) {
    std::construct_at(&crew->wake_);
    crew->threads_ = crew->idle_ = 0;
    crew->polling_ = false;
  }
  scheduler_mutex.unlock();
}

bool Crew::all_are_still() {
  if (working != 0) return false;
  // A forked child has no part in its parent's GPU work.
  for (const Crew* crew = first_crew; crew && !forked; crew = crew->next_) {
    if (crew->device_is_busy_ && crew->device_is_busy_()) return false;
  }
  return true;
}

void Crew::pause_all() {
  const auto deadline = std::chrono::steady_clock::now() + longest_wait_at_exit;
  for (;; std::this_thread::sleep_for(1ms)) {
    const Lock lock = lock_scheduler();
    paused = true;
    if (all_are_still() || std::chrono::steady_clock::now() > deadline) break;
  }
  // An exit handler may join a thread that waits for a command. That thread now asks again.
  event_finished().notify_all();
}

void Crew::resume_all() {
  if (!std::exchange(paused, false)) return;
  for (Crew* crew = first_crew; crew; crew = crew->next_) crew->wake_.notify_all();
}

void Crew::prepare() {
  resume_all();
  // The main thread's objects are destroyed before any exit handler runs, even before those that a
  // library registers in the middle of the work.
  thread_local const struct Leaving {
    ~Leaving() {
      if (gettid() == getpid()) pause_all();
    }
  } leaving;
  if (threads_ > 0) return;
  // For exit() on another thread. Registered this late to run before most of Mesa's and LLVM's.
  std::atexit(pause_all);
  start_thread();
}

void Crew::start_thread() {
  const SignalsBlocked blocked;
  std::thread([this] { serve(); }).detach();
  ++threads_;
}

void Crew::wake_now() noexcept {
  if (idle_ > 0) {
    wake_.notify_one();
  } else if (threads_ < max_threads_) {
    try {
      start_thread();
    } catch (const std::exception&) {
      // The thread that prepare() made will come to the work.
    }
  }
}

void Crew::wake_soon() noexcept {
  polls_left_ = polls_after_work;
  if (!polling_) wake_now();
}

void Crew::serve() {
  pthread_setname_np(pthread_self(), name_);
  Lock lock = lock_scheduler();
  for (;;) {
    if (!paused && work_(lock)) continue;
    ++idle_;
    if (polls_left_ > 0 && !polling_) {
      --polls_left_;
      polling_ = true;
      wake_.wait_for(lock, poll_interval);
      polling_ = false;
    } else {
      wake_.wait(lock);
    }
    --idle_;
  }
}

TaskPool::TaskPool(const char* name, unsigned max_threads)
    : crew_(name, max_threads, [this](Lock& lock) { return run_one(lock); }) {}

void TaskPool::add(Tasks& tasks) noexcept {
  if (tasks.empty()) return;
  tasks_.splice(tasks_.end(), tasks);
  crew_.wake_now();
}

bool TaskPool::run_one(Lock& lock) {
  if (tasks_.empty()) return false;
  auto task = std::move(tasks_.front());
  tasks_.pop_front();
  if (!tasks_.empty()) crew_.wake_now();
  const Unlocked unlocked(lock);
  // What the task holds is also released with no lock held.
  std::exchange(task, nullptr)();
  return true;
}

}  // namespace trefoil
