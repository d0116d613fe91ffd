#include "runtime/launch/repeated_launch.h"

#include <algorithm>

#include "device/stream.h"
#include "runtime/program/device_code.h"

namespace trefoil {
namespace {

// Among CPUs a buffer has one copy, which is always current.
bool memory_moves(const Kernel& kernel) {
  return kernel.layout().textures + kernel.layout().images != 0 ||
         !std::ranges::all_of(kernel.context().devices(), &Device::is_cpu);
}

}  // namespace

RepeatedLaunch::RepeatedLaunch(const Kernel& kernel, const Device& device, const Range& range)
    : memory_moves_(memory_moves(kernel)), launch_(kernel, device, range) {}

void RepeatedLaunch::run(Execution& execution) const {
  if (!is_planned_.load(std::memory_order_acquire)) {
    launch_.run(execution);
    if (has_run_.exchange(true)) return;
    plan_ = launch_.plan(execution.stream());
    is_planned_.store(plan_.start != nullptr, std::memory_order_release);
    return;
  }
  if (memory_moves_) launch_.acquire(execution);
  try {
    execution.stream().launch(plan_);
  } catch (const CodeFailure& failure) {
    launch_.code().report(failure);
  }
}

}  // namespace trefoil
