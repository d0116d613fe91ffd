#pragma once

#include <atomic>

#include "runtime/launch/kernel_launch.h"

namespace trefoil {

// A launch that is expected to run many times. After the first, it keeps what the driver has worked
// out, where the driver can give that.
class RepeatedLaunch final : public Action {
 public:
  RepeatedLaunch(const Kernel& kernel, const Device& device, const Range& range);

  void run(Execution& execution) const override;
  bool launches_kernels() const override { return true; }
  bool may_use(const svm::Allocation& allocation) const override {
    return launch_.may_use(allocation);
  }
  bool is_worth_preparing() const override { return !has_run_ && launch_.is_worth_preparing(); }
  void prepare(device::Stream& stream) const override { launch_.prepare(stream); }
  std::string_view name() const override { return launch_.name(); }
  void describe(trace::Details& details) const override { launch_.describe(details); }

 private:
  mutable std::atomic<bool> has_run_ = false;  // The thread that sets it writes `plan_`.
  mutable std::atomic<bool> is_planned_ = false;
  const bool memory_moves_;
  mutable device::PlannedLaunch plan_;
  const KernelLaunch launch_;
};

}  // namespace trefoil
