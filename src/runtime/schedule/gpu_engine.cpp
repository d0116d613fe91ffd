#include <algorithm>
#include <list>
#include <optional>
#include <utility>
#include <vector>

#include "device/screen.h"
#include "device/stream.h"
#include "runtime/objects/error.h"
#include "runtime/schedule/callbacks.h"
#include "runtime/schedule/engine.h"
#include "runtime/schedule/pace.h"

namespace trefoil {
namespace {

// One records while the other waits for a fence.
constexpr unsigned max_gpu_threads = 2;
// Large enough to spread the cost of a submission, small enough that the GPU starts early.
constexpr size_t max_batch = 64;
// A watchdog allows a submission 2 s or more. A kernel that has not been timed counts as this long.
constexpr double max_batch_seconds = 0.05;
// The GPU's clock drifts against the host's.
constexpr cl_ulong clock_offset_lifetime = 1'000'000'000;

// Turns the GPU's timestamps into profiles on the host's clock, in the order of the stream.
class Timeline {
 public:
  explicit Timeline(const device::Screen& screen) : screen_(screen) {}

  // An error in the offset moves a command, but changes neither its length nor its place in line.
  void fill(Profile& profile, cl_ulong start, cl_ulong end) {
    if (host_time() - offset_time_ > clock_offset_lifetime) {
      const cl_ulong device_time = screen_.timestamp();
      offset_time_ = host_time();
      offset_ = offset_time_ - device_time;
    }
    profile.started = std::max({start + offset_, profile.submitted, last_end_});
    profile.ended = last_end_ = profile.started + (std::max(end, start) - start);
  }

 private:
  const device::Screen& screen_;
  cl_ulong offset_ = 0;
  cl_ulong offset_time_ = 0;
  cl_ulong last_end_ = 0;
};

// Tells when a GPU has work, but so little that its driver would lower its clock.
class Load {
 public:
  void note_batch(cl_ulong submitted) {
    // A short batch spends most of its time on the way there and back.
    constexpr cl_ulong journey = 100'000;
    const cl_ulong now = host_time();
    busy_ += std::max(now - std::max(submitted, last_end_), journey) - journey;
    last_end_ = now;
  }

  // At most once in each period.
  bool was_light() {
    constexpr cl_ulong period = 3'000'000'000;
    const cl_ulong length = host_time() - start_;
    if (length < period) return false;
    start_ += length;
    return std::exchange(busy_, 0) < length / 5 * 4;
  }

 private:
  cl_ulong start_ = host_time();
  cl_ulong last_end_ = 0;
  cl_ulong busy_ = 0;
};

// One command between its recording and its fence.
class Recording final : public Execution {
 public:
  Recording(Command& command, std::optional<device::Stream>& stream)
      : command_(command), stream_(stream) {}

  const Device& device() const override { return command_.queue().device(); }
  device::Stream& stream() override {
    used_device_ = true;
    return stream_ ? *stream_ : stream_.emplace(device().screen());
  }
  void note_launch(Pace& pace, double work_items) override {
    if (!device().screen().caps().times_submissions) return;
    const std::optional<double> expected = pace.expected(work_items);
    // One fence for a whole action could not tell its long kernels from its short ones.
    if (!expected && has_steps_) {
      end_part().finish();
      alone_since_ = host_time();
    }
    const double seconds = expected.value_or(max_batch_seconds);
    launches_.push_back({&pace, work_items, seconds});
    expected_seconds_ += seconds;
    unsubmitted_seconds_ += seconds;
  }
  // A long action is cut up by the rules of batches. The last fence stands for all its parts.
  void between_steps() override {
    has_steps_ = true;
    if (alone_since_) return time_last_launch();
    if (++unsubmitted_steps_ >= max_batch || unsubmitted_seconds_ >= max_batch_seconds) {
      end_part().flush();
    }
  }

  double expected_seconds() const { return expected_seconds_; }
  // If the action has submitted some of its work by itself.
  std::optional<cl_ulong> first_submitted() const { return first_submitted_; }
  // Its batch took that many times as long as expected.
  void learn(double factor) const {
    for (const auto& [pace, work_items, seconds] : launches_)
      pace->learn(work_items, seconds * factor);
  }

  Command& command() const { return command_; }
  bool used_device() const { return used_device_; }

  void record() noexcept {
    if (command_.profiled()) command_.attempt([&] { start_ = stream().timestamp(); });
    command_.run(*this);
    if (command_.profiled()) command_.attempt([&] { end_ = stream().timestamp(); });
  }

  void retire(bool done, Timeline& timeline) noexcept {
    command_.attempt([&] {
      require(done, CL_OUT_OF_RESOURCES, "the device was lost, or refused the work");
      if (!command_.profiled()) return;
      timeline.fill(command_.profile(), start_.nanoseconds(), end_.nanoseconds());
    });
    command_.drop_action();
  }

  void complete() noexcept { last_reference_ = command_.complete(); }

 private:
  struct TimedLaunch {
    Pace* pace;
    double work_items;
    double expected_seconds;
  };

  // The caller flushes or finishes the stream.
  device::Stream& end_part() {
    if (!first_submitted_) first_submitted_ = host_time();
    unsubmitted_steps_ = 0;
    unsubmitted_seconds_ = 0;
    return stream();
  }

  void time_last_launch() {
    end_part().finish();
    TimedLaunch& launch = launches_.back();
    const double seconds = double(host_time() - *std::exchange(alone_since_, std::nullopt)) * 1e-9;
    expected_seconds_ += seconds - std::exchange(launch.expected_seconds, seconds);
    launch.pace->learn(launch.work_items, seconds);
  }

  Command& command_;
  std::optional<device::Stream>& stream_;
  bool used_device_ = false;
  std::vector<TimedLaunch> launches_;
  double expected_seconds_ = 0;
  double unsubmitted_seconds_ = 0;
  size_t unsubmitted_steps_ = 0;
  std::optional<cl_ulong> first_submitted_;
  bool has_steps_ = false;
  std::optional<cl_ulong> alone_since_;  // The last launch has the device to itself.
  device::Timestamp start_;
  device::Timestamp end_;
  Ref<Event> last_reference_;
};

struct Batch {
  std::vector<Recording> recordings;
  std::optional<device::Fence> fence;  // Absent if the submission failed.
  bool device_is_open = false;         // Until then it cannot be lost, and asking would open it.
  double expected_seconds = 0;
  cl_ulong submitted = 0;
};

class GpuEngine final : public Engine {
 public:
  explicit GpuEngine(device::Screen& screen)
      : Engine(max_gpu_threads), screen_(screen), timeline_(screen) {
    add_spare_batch();
  }

 private:
  bool can_record() const { return !recording_ && !ready_.empty() && !spare_.empty(); }
  bool can_retire() const { return !retiring_ && !submitted_.empty(); }
  bool has_work() const override { return can_record() || can_retire(); }
  bool device_is_busy() const override {
    // A thread that retires a batch owns its fence.
    return retiring_ || std::ranges::any_of(submitted_, [](const Batch& batch) {
             return batch.fence && !batch.fence->reached();
           });
  }

  // All queues share one stream, so a waiting thread has to see to the others' work too.
  bool work(Lock& lock, const Queue* awaited, const Command*) noexcept override {
    if (can_record()) {
      record(lock);
    } else if (can_retire()) {
      retire(lock, awaited != nullptr);
    } else {
      return false;
    }
    return true;
  }

  void add_spare_batch() {
    Batch batch;
    batch.recordings.reserve(max_batch);
    spare_.push_back(std::move(batch));
  }

  void record(Lock& lock) noexcept {
    const Working working;
    recording_ = true;
    wake_soon();
    Batch& batch = spare_.front();
    batch.expected_seconds = 0;
    while (batch.recordings.size() < max_batch && batch.expected_seconds < max_batch_seconds &&
           !ready_.empty()) {
      Recording& recording = batch.recordings.emplace_back(*ready_.take(), stream_);
      {
        const Unlocked unlocked(lock);
        recording.record();
      }
      batch.expected_seconds += recording.expected_seconds();
      if (!recording.command().failed()) recording.command().let_device_proceed();
    }
    {
      const bool was_light = submitted_.empty() && load_.was_light();
      const Unlocked unlocked(lock);
      submit(batch, was_light);
    }
    submitted_.splice(submitted_.end(), spare_, spare_.begin());
    recording_ = false;
    try {
      if (spare_.empty()) add_spare_batch();
    } catch (const std::bad_alloc&) {
      // Recording goes on when a batch comes back from the device.
    }
  }

  void submit(Batch& batch, bool load_was_light) noexcept {
    try {
      batch.submitted = host_time();
      for (const Recording& recording : batch.recordings) {
        batch.submitted =
            std::min(batch.submitted, recording.first_submitted().value_or(batch.submitted));
      }
      batch.device_is_open = stream_.has_value();
      const bool used = std::ranges::any_of(batch.recordings, &Recording::used_device);
      batch.fence = used ? stream_->flush() : device::Fence();
      if (used && load_was_light) screen_.raise_clock();
    } catch (...) {
      report_exception("a submission", &batch.recordings.front().command().context(),
                       Unheard::printed);
    }
  }

  static bool is_sound(const Device& device) noexcept {
    try {
      device::Stream(device.screen()).check();
      return true;
    } catch (...) {
      return false;
    }
  }

  // The wait for earlier batches counts too, since their end may have been seen late.
  static void learn_paces(const Batch& batch) noexcept {
    const double factor = double(host_time() - batch.submitted) * 1e-9 / batch.expected_seconds;
    for (const auto& recording : batch.recordings) recording.learn(factor);
  }

  void retire(Lock& lock, bool eagerly) noexcept {
    const DestructorCallbacks::Deferred deferred;
    retiring_ = true;
    Batch& batch = submitted_.front();
    // Of the commands in the stream, only the oldest is known to wait for no other.
    batch.recordings.front().command().start();
    {
      const Working working;
      const Unlocked unlocked(lock);
      const bool done = batch.fence &&
                        (eagerly ? batch.fence->wait_eagerly() : batch.fence->wait()) &&
                        (!batch.device_is_open || is_sound(batch.recordings.front().device()));
      batch.fence.reset();
      if (batch.expected_seconds > 0) learn_paces(batch);
      for (auto& recording : batch.recordings) recording.retire(done, timeline_);
    }
    load_.note_batch(batch.submitted);
    {
      const Serving serving(*this);
      for (auto& recording : batch.recordings) recording.complete();
    }
    {
      const Unlocked unlocked(lock);
      batch.recordings.clear();
    }
    spare_.splice(spare_.end(), submitted_, submitted_.begin());
    retiring_ = false;
  }

  const device::Screen& screen_;
  Load load_;
  std::list<Batch> spare_;
  std::list<Batch> submitted_;

  // Each flag gives one thread the members below it.
  bool recording_ = false;
  std::optional<device::Stream> stream_;
  bool retiring_ = false;
  Timeline timeline_;
};

}  // namespace

std::unique_ptr<Engine> make_gpu_engine(device::Screen& screen) {
  return std::make_unique<GpuEngine>(screen);
}

}  // namespace trefoil
