#include <algorithm>
#include <list>

#include "device/stream.h"
#include "runtime/schedule/callbacks.h"
#include "runtime/schedule/engine.h"
#include "util/thread_pool.h"

namespace trefoil {
namespace {

// A large launch already uses every core, so more threads than this would only compete.
constexpr unsigned max_threads = 4;

// Nodes move between the engine's list and a running command's, which allocates nothing.
using Streams = std::list<device::Stream>;

// Zero stands for all.
unsigned most_threads(const Queue& queue) {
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
    own.limit_threads(most_threads(command_.queue()));
    return own;
  }
  void adopt(Event& child) override { command_.adopt(child); }

  void perform() noexcept {
    if (command_.profiled()) command_.profile().started = host_time();
    command_.run(*this);
    const uint64_t compiling = stream_.empty() ? 0 : stream_.front().take_compile_time().count();
    if (command_.profiled()) {
      auto& profile = command_.profile();
      profile.ended = host_time();
      profile.started = std::min<uint64_t>(profile.started + compiling, profile.ended);
    }
    const DestructorCallbacks::Deferred deferred;
    command_.drop_action();
  }

 private:
  Command& command_;
  Streams& stream_;
};

class CpuEngine final : public Engine {
 public:
  CpuEngine() : Engine(max_threads) {}

 private:
  // It takes only a core that is idle, and leaves a thread for the commands that become ready.
  bool can_prepare() const {
    return !upcoming_.empty() && preparing_ + running_ < thread_count() &&
           preparing_ + 1 < max_threads;
  }
  bool has_work() const override { return !ready_.empty() || can_prepare(); }

  bool work(Lock& lock, const Queue* queue, const Command* only) noexcept override {
    Command* command = ready_.take([=](const Command& candidate) {
      return only ? candidate.holds_up(*only) : !queue || &candidate.queue() == queue;
    });
    if (!command) return !queue && prepare_one(lock);
    wake_soon();
    if (!command->has_ended()) run(lock, *command);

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
    {
      const Unlocked unlocked(lock);
      CpuExecution(command, stream).perform();
    }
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
