#pragma once

#include <memory>

#include "runtime/schedule/command.h"
#include "runtime/schedule/threads.h"

namespace trefoil {

// Runs the ready commands of one device, on threads of its own and on those that wait for them.
// It is never destroyed. Every member needs the scheduler's lock.
class Engine {
 public:
  virtual ~Engine() = default;

  // Before a command is enqueued. Throws if there can be no thread to run it.
  void prepare() { workers_.prepare(); }
  void add(Command& command) noexcept { ready_.push(command); }
  // Commands that still wait for others, and have something to prepare.
  void add_upcoming(Command& command) noexcept { upcoming_.push(command); }
  void remove_upcoming(const Command& command) noexcept {
    upcoming_.take([&](const Command& candidate) { return &candidate == &command; });
  }

  void allow_threads(int more) noexcept { workers_.allow_threads(more); }

  // Each does nothing unless there is work. See WorkerGroup.
  void wake_now() noexcept;
  void wake_soon() noexcept;
  // Like wake_now(), unless this thread is working for this engine and will look again.
  void wake_unless_served() noexcept;

  // Does one job for a thread that waits for `queue`, or `only` for that command of it. If there
  // is none, leaves the rest to the engine's threads and gives false.
  bool help(Lock& lock, const Queue& queue, const Command* only);

 protected:
  explicit Engine(unsigned max_threads);

  virtual bool has_work() const = 0;
  virtual bool device_is_busy() const { return false; }
  // Does one job, if it can. `queue` is null on the engine's own threads.
  virtual bool work(Lock& lock, const Queue* queue, const Command* only) noexcept = 0;

  // While one lives, the commands that become ready here wake no thread.
  class Serving {
   public:
    explicit Serving(Engine& engine) : engine_(engine) { engine_.served_ = true; }
    ~Serving() { engine_.served_ = false; }

   private:
    Engine& engine_;
  };

  CommandList ready_;
  CommandList upcoming_;

 private:
  WorkerGroup workers_;
  bool served_ = false;
};

// Commands are done when their action returns, and independent ones overlap.
std::unique_ptr<Engine> make_cpu_engine();
// Commands are recorded in batches on one stream, and are done when the batch's fence is reached.
std::unique_ptr<Engine> make_gpu_engine(device::Screen& screen);

}  // namespace trefoil
