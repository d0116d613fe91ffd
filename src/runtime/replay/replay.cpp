#include "runtime/replay/replay.h"

#include <algorithm>

namespace trefoil {

Replay::Replay(std::vector<ActionPointer> steps)
    : steps_(std::move(steps)),
      launches_kernels_(std::ranges::any_of(steps_, &Action::launches_kernels)),
      is_worth_preparing_(std::ranges::any_of(steps_, &Action::is_worth_preparing)) {}

void Replay::run(Execution& execution) const {
  is_worth_preparing_.store(false, std::memory_order_relaxed);
  for (const ActionPointer& step : steps_) {
    if (&step != &steps_.front()) execution.between_steps();
    step->run(execution);
  }
}

bool Replay::may_use(const svm::Allocation& allocation) const {
  return std::ranges::any_of(steps_, [&](const auto& step) { return step->may_use(allocation); });
}

void Replay::prepare(device::Stream& stream) const {
  for (const ActionPointer& step : steps_) {
    if (step->is_worth_preparing()) step->prepare(stream);
  }
}

}  // namespace trefoil
