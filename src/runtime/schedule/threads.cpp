#include "runtime/schedule/threads.h"

#include <pthread.h>

#include <chrono>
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

// Trivially destructible, since the driver is used while the process exits.
std::mutex scheduler_mutex;
WorkerGroup* first_group = nullptr;
bool paused = false;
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

bool is_forked_child() { return forked; }

bool was_forked_at_work() { return forked_while_working; }

std::condition_variable& event_finished() {
  return made_once([] { return std::condition_variable(); });
}

WorkerGroup::WorkerGroup(const char* name, unsigned max_threads, JobSource source)
    : name_(name), max_threads_(max_threads), source_(std::move(source)) {
  made_once([] {
    return pthread_atfork([] { scheduler_mutex.lock(); }, [] { scheduler_mutex.unlock(); },
                          forget_threads);
  });
  const Lock lock = lock_scheduler();
  next_ = std::exchange(first_group, this);
}

void WorkerGroup::forget_threads() {
  forked = true;
  forked_while_working |= forget_parents_work() || ObjectMutex::any_is_in_use();
  // A condition variable that still counts the parent's waiters would block a notification.
  std::construct_at(&event_finished());
  for (WorkerGroup* group = first_group; group; group = group->next_) {
    std::construct_at(&group->wake_);
    group->threads_ = group->idle_ = 0;
    group->polling_ = false;
    forked_while_working |= group->source_.abandon();
  }
  scheduler_mutex.unlock();
}

bool WorkerGroup::pause_all() {
  const Lock lock = lock_scheduler();
  paused = true;
  // A forked child has no part in its parent's GPU work.
  for (const WorkerGroup* group = first_group; group && !forked; group = group->next_) {
    if (group->source_.device_is_busy && group->source_.device_is_busy()) return true;
  }
  return false;
}

void WorkerGroup::resume_all() {
  if (!std::exchange(paused, false)) return;
  for (WorkerGroup* group = first_group; group; group = group->next_) group->wake_.notify_all();
}

void WorkerGroup::prepare() {
  resume_all();
  static constexpr Background background{
      .pause = pause_all,
      // An exit handler may join a thread that waits for a command. That thread now asks again.
      .paused = [] { event_finished().notify_all(); },
      .resume =
          [] {
            const Lock lock = lock_scheduler();
            resume_all();
          },
  };
  pause_at_exit(background, threads_ == 0);
  if (threads_ == 0) start_thread();
}

void WorkerGroup::start_thread() {
  const SignalsBlocked blocked;
  std::thread([this] { serve(); }).detach();
  ++threads_;
}

void WorkerGroup::wake_now() noexcept {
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

void WorkerGroup::wake_soon() noexcept {
  polls_left_ = polls_after_work;
  if (!polling_) wake_now();
}

void WorkerGroup::serve() {
  pthread_setname_np(pthread_self(), name_);
  Lock lock = lock_scheduler();
  for (;;) {
    if (!paused && source_.work(lock)) continue;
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

TaskPool::TaskPool(const char* name, unsigned max_threads, bool essential)
    : workers_(name, max_threads,
               {.work = [this](Lock& lock) { return run_one(lock); },
                .abandon =
                    [this, essential] {
                      const bool missed = essential && !tasks_.empty();
                      abandoned_.splice(abandoned_.end(), tasks_);
                      return missed;
                    }}) {}

void TaskPool::add(Tasks& tasks) noexcept {
  if (tasks.empty()) return;
  tasks_.splice(tasks_.end(), tasks);
  workers_.wake_now();
}

bool TaskPool::run_one(Lock& lock) {
  if (tasks_.empty()) return false;
  auto task = std::move(tasks_.front());
  tasks_.pop_front();
  if (!tasks_.empty()) workers_.wake_now();
  const Unlocked unlocked(lock);
  // What the task holds is also released with no lock held.
  std::exchange(task, nullptr)();
  return true;
}

}  // namespace trefoil
