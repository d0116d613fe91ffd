#include "runtime/replay/replay.h"

#include <algorithm>

#include "util/trace.h"

namespace trefoil {
namespace {

void run_traced(const Action& step, Execution& execution) {
  const trace::Span span("run", step.name().empty() ? "copy or fill" : step.name(),
                         [&](trace::Details& details) { step.describe(details); });
  step.run(execution);
}

}  // namespace

Replay::Replay(std::vector<ActionPointer> steps)
    : steps_(std::move(steps)),
      launches_kernels_(std::ranges::any_of(steps_, &Action::launches_kernels)),
      is_worth_preparing_(std::ranges::any_of(steps_, &Action::is_worth_preparing)) {}

void Replay::run(Execution& execution) const {
  is_worth_preparing_.store(false, std::memory_order_relaxed);
  const bool is_traced = trace::is_on();
  for (const ActionPointer& step : steps_) {
    if (&step != &steps_.front()) execution.between_steps();
    if (is_traced) {
      run_traced(*step, execution);
    } else {
      step->run(execution);
    }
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

void Replay::describe(trace::Details& details) const { details.add("steps", steps_.size()); }

}  // namespace trefoil
