#pragma once

#include <atomic>
#include <vector>

#include "runtime/schedule/execution.h"

namespace trefoil {

// Several actions as one. They run in the order of their recording, which satisfies every
// synchronisation point, since a command can name only earlier ones. A failure skips the rest.
class Replay final : public Action {
 public:
  // None is null.
  explicit Replay(std::vector<ActionPointer> steps);

  void run(Execution& execution) const override;
  bool launches_kernels() const override { return launches_kernels_; }
  bool may_use(const svm::Allocation& allocation) const override;
  bool is_worth_preparing() const override { return is_worth_preparing_; }
  void prepare(device::Stream& stream) const override;
  void describe(trace::Details& details) const override;

 private:
  const std::vector<ActionPointer> steps_;
  const bool launches_kernels_;
  mutable std::atomic<bool> is_worth_preparing_;
};

}  // namespace trefoil
