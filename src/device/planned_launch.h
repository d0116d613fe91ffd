#pragma once

#include <chrono>
#include <functional>
#include <vector>

#include "device/gallium/hazards.h"

namespace trefoil::device {

// A launch that is bound and has its code, so that only starting it is left. Any stream of its
// screen may run it, while its compute state and its memory live. Only this folder looks inside.
struct PlannedLaunch {
  // As Driver::launch(). Null if the driver has no plan for the launch.
  using Start = std::function<std::chrono::nanoseconds(unsigned most_threads)>;

  Start start;
  std::vector<ResourceUse> uses;
};

}  // namespace trefoil::device
