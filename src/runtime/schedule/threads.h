#pragma once

// The driver's own threads, and what becomes of them when the process forks or exits.

#include <condition_variable>
#include <csignal>
#include <functional>
#include <list>
#include <mutex>

#include "util/working.h"

namespace trefoil {

// One lock guards all scheduling: events, queues, engines and their threads. It is held only for
// bookkeeping, never while a command, a build or any of the application's code runs.
using Lock = std::unique_lock<std::mutex>;
Lock lock_scheduler();

class Unlocked {
 public:
  explicit Unlocked(Lock& lock) : lock_(lock) { lock_.unlock(); }
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;
  ~Unlocked() { lock_.lock(); }

 private:
  Lock& lock_;
};

// Whether this process was forked after the devices were found.
bool is_forked_child();
// Whether that was with a command or a build due or running, or under an ObjectMutex. That work is
// the parent's, and such locks are never released.
bool was_forked_at_work();

// A new thread inherits the signal mask of the one that starts it, and must not take the
// application's signals.
class SignalsBlocked {
 public:
  SignalsBlocked();
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;
  ~SignalsBlocked();

 private:
  sigset_t saved_{};
};

// Where application threads wait for events.
std::condition_variable& event_finished();

// Threads that are started on demand, block all signals, and never end. Nor does a WorkerGroup.
// Every member but the constructor needs the lock.
class WorkerGroup {
 public:
  struct JobSource {
    // Does one job if there is any, and tells whether it did.
    std::function<bool(Lock&)> work;
    // In a forked child: drops the parent's jobs, and tells whether the child will miss any.
    std::function<bool()> abandon;
    // Whether a job goes on with no thread, so that exit() must wait for it. It may be absent.
    std::function<bool()> device_is_busy;
  };

  WorkerGroup(const char* name, unsigned max_threads, JobSource source);

  // Called before work is added on the application's behalf. Throws if there can be no thread.
  void prepare();
  // Raises the limit on its threads, or takes that back. None ends for it.
  void allow_threads(int more) noexcept { max_threads_ += more; }
  // There is work.
  void wake_now() noexcept;
  // There is work that the caller may be about to wait for, and then do itself. For a few
  // milliseconds after this call a thread looks for work unasked, so the next call costs nothing.
  void wake_soon() noexcept;

  // Once the process is exiting, threads start no work until the application calls again.
  static void resume_all();

 private:
  static bool pause_all();
  static void forget_threads();
  void start_thread();
  void serve();

  const char* name_;
  unsigned max_threads_;
  JobSource source_;
  std::condition_variable wake_;
  unsigned threads_ = 0;
  unsigned idle_ = 0;
  unsigned polls_left_ = 0;
  bool polling_ = false;
  WorkerGroup* next_ = nullptr;
};

// Runs tasks in the order of their arrival. The lock is needed as for a WorkerGroup.
class TaskPool {
 public:
  using Tasks = std::list<std::function<void()>>;

  // With `essential`, objects are of no use until their tasks have run.
  TaskPool(const char* name, unsigned max_threads, bool essential);

  void prepare() { workers_.prepare(); }
  // Takes all of `tasks`, which must not throw.
  void add(Tasks& tasks) noexcept;

 private:
  bool run_one(Lock& lock);

  Tasks tasks_;
  Tasks abandoned_;  // To destroy them could call the application.
  WorkerGroup workers_;
};

}  // namespace trefoil
