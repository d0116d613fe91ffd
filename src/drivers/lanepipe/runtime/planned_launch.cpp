#include "drivers/lanepipe/runtime/planned_launch.h"

#include "drivers/lanepipe/runtime/specialization.h"

namespace trefoil::lanepipe {
namespace {

// A branch may yet make a brief launch long, and then it wants other threads.
constexpr unsigned most_unwatched_runs = 31;

}  // namespace

// How long a loop runs may depend on the data, so such a launch is watched each time.
PlannedLaunch::PlannedLaunch(std::shared_ptr<Specialization> specialization, const Traits& traits,
                             const BoundLaunch& launch, size_t argument_bytes,
                             uint64_t shared_bytes)
    : has_loops_(traits.loops),
      frame_(frame_of(launch)),
      shared_bytes_(shared_bytes),
      specialization_(std::move(specialization)),
      arguments_(launch.arguments, launch.arguments + argument_bytes),
      images_(descriptors_of(traits, launch)),
      bytes_ahead_(launch.memory.bytes_ahead) {
  frame_.arguments = arguments_.data();
  frame_.images = images_.data();
  frame_.bytes_ahead = bytes_ahead_.data();
}

std::chrono::nanoseconds PlannedLaunch::run(unsigned most_threads) {
  if (const unsigned left = unwatched_runs_.load(std::memory_order_acquire); left != 0) {
    // Threads that race here only change when it is next watched.
    unwatched_runs_.store(left - 1, std::memory_order_release);
    shortcut_.run(frame_, shared_bytes_);
    return {};
  }
  const auto compiling = dispatch(*specialization_, frame_, shared_bytes_, most_threads);
  if (has_loops_) return compiling;
  if (const std::optional<Shortcut> found = Shortcut::find(*specialization_, frame_)) {
    std::call_once(first_found_, [&] { shortcut_ = *found; });
    unwatched_runs_.store(most_unwatched_runs, std::memory_order_release);
  }
  return compiling;
}

}  // namespace trefoil::lanepipe
