#pragma once

#include <atomic>
#include <optional>

namespace trefoil {

// How long a kernel has lately taken on a device, so that its launches can be spread over
// submissions. The figure errs on the long side, since it includes waiting.
class Pace {
 public:
  // In seconds. None until a launch has been timed.
  std::optional<double> expected(double work_items) const {
    const double each = seconds_each_.load(std::memory_order_relaxed);
    return each > 0 ? std::optional(each * work_items) : std::nullopt;
  }

  void learn(double work_items, double seconds) {
    seconds_each_.store(seconds / work_items, std::memory_order_relaxed);
  }

 private:
  std::atomic<double> seconds_each_ = 0;
};

}  // namespace trefoil
