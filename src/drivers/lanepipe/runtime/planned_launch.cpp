#include "drivers/lanepipe/runtime/planned_launch.h"

#include "drivers/lanepipe/runtime/specialization.h"

namespace trefoil::lanepipe {

// How long a loop runs may depend on the data, so such a launch is watched each time.
PlannedLaunch::PlannedLaunch(std::shared_ptr<Specialization> specialization, const Traits& traits,
                             const BoundLaunch& launch, size_t argument_bytes,
                             uint64_t shared_bytes)
    : seeks_shortcut_(!traits.loops),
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
  if (has_shortcut_.load(std::memory_order_acquire)) {
    shortcut_.run(frame_, shared_bytes_);
    return {};
  }
  const auto compiling = dispatch(*specialization_, frame_, shared_bytes_, most_threads);
  if (!seeks_shortcut_.load(std::memory_order_relaxed)) return compiling;
  const std::optional<Shortcut> found = Shortcut::find(*specialization_, frame_);
  if (found && seeks_shortcut_.exchange(false)) {
    shortcut_ = *found;
    has_shortcut_.store(true, std::memory_order_release);
  }
  return compiling;
}

}  // namespace trefoil::lanepipe
