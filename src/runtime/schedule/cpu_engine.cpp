#include <algorithm>
#include <list>

#include "device/stream.h"
#include "runtime/schedule/callbacks.h"
#include "runtime/schedule/engine.h"
#include "util/thread_pool.h"

namespace trefoil {
namespace {

// A large launch already uses every core, so more threads than this would only compete.
constexpr unsigned max_cpu_threads = 4;

// Nodes move between the engine's list and a running command's, which allocates nothing.
using Streams = std::list<device::Stream>;

// Zero stands for all.
unsigned most_threads_of(const Queue& queue) {
  const Device& device = queue.device();
  const unsigned units = device.limits().compute_units;
  if (queue.hints().throttle == QueueHints::Level::low) return (units + 1) / 2;
  return device.parent() ? units : 0;
}

class CpuExecution final : public Execution {
 public:
  CpuExecution(Command& command, Streams& stream) : command_(command), stream_(stream) {}

  const Device& device() const override { return command_.queue().device(); }
  device::Stream& stream() override {
    device::Stream& own =
        stream_.empty() ? stream_.emplace_back(device().screen()) : stream_.front();
    own.limit_threads(most_threads());
    return own;
  }
  unsigned most_threads() const override { return most_threads_of(command_.queue()); }

  void note_polling() override {
    if (std::exchange(polls_, true)) return;
    const Lock lock = lock_scheduler();
    device().engine().allow_threads(1);
    device().engine().wake_now();
  }
  bool polls() const { return polls_; }

  // A command buffer goes on after such a kernel.
  void note_end() override {
    if (command_.type() == CL_COMMAND_NDRANGE_KERNEL || command_.type() == CL_COMMAND_TASK) end();
  }

  void perform() noexcept {
    if (command_.profiled()) command_.profile().started = host_time();
    command_.run(*this);
    if (command_.profile().ended == 0) {
      end();
    } else {
      command_.profile().completed = host_time();
    }
    const DestructorCallbacks::Deferred deferred;
    command_.drop_action();
  }

 private:
  void end() {
    const uint64_t compiling = stream_.empty() ? 0 : stream_.front().take_compile_time().count();
    if (!command_.profiled()) return;
    auto& profile = command_.profile();
    profile.ended = host_time();
    profile.started = std::min<uint64_t>(profile.started + compiling, profile.ended);
  }

  Command& command_;
  Streams& stream_;
  bool polls_ = false;
};

class CpuEngine final : public Engine {
 public:
  CpuEngine() : Engine(max_cpu_threads) {}

 private:
  // It takes only a core that is idle, and leaves a thread for the commands that become ready.
  bool can_prepare() const {
    return !upcoming_.empty() && preparing_ + running_ < thread_count() &&
           preparing_ + 1 < max_cpu_threads;
  }
  bool has_work() const override { return !ready_.empty() || can_prepare(); }

  bool work(Lock& lock, const Queue* queue, const Command* only) noexcept override {
    Command* command = ready_.take([=](const Command& candidate) {
      return only ? candidate.holds_up(*only) : !queue || &candidate.queue() == queue;
    });
    if (!command) return !queue && prepare_one(lock);
    wake_soon();
    run(lock, *command);

    Ref<Event> last_reference = [&] {
      const Serving serving(*this);
      return command->complete();
    }();
    const Unlocked unlocked(lock);
    const DestructorCallbacks::Deferred deferred;
    last_reference = {};
    return true;
  }

  bool prepare_one(Lock& lock) noexcept {
    if (!can_prepare()) return false;
    Command* command = upcoming_.take();
    ++preparing_;
    wake_now();
    command->prepare(lock);
    --preparing_;
    return true;
  }

  void run(Lock& lock, Command& command) noexcept {
    const Working working;
    Streams stream;
    if (!idle_streams_.empty()) stream.splice(stream.begin(), idle_streams_, idle_streams_.begin());
    command.start();
    ++running_;
    CpuExecution execution(command, stream);
    {
      const Unlocked unlocked(lock);
      execution.perform();
    }
    if (execution.polls()) allow_threads(-1);
    --running_;
    idle_streams_.splice(idle_streams_.begin(), stream);
  }

  Streams idle_streams_;
  unsigned running_ = 0;
  unsigned preparing_ = 0;
};

}  // namespace

std::unique_ptr<Engine> make_cpu_engine() { return std::make_unique<CpuEngine>(); }

}  // namespace trefoil
