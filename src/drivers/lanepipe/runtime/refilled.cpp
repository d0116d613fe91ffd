#include "drivers/lanepipe/runtime/refilled.h"

#include <algorithm>

#include "drivers/lanepipe/runtime/workspace.h"

namespace trefoil::lanepipe {
namespace {

// The code counts a call's work-items in an int, and a call gets less than twice this many.
constexpr uint64_t long_call = 1 << 29;

}  // namespace

void RefilledRun::run(const Code& code, Frame frame) {
  Workspace workspace;
  workspace.provide(frame, 0, code.footprint);
  frame.run = this;
  frame.lengthen_run = [](RefilledRun* own, uint32_t wanted) { return own->lengthen(wanted); };
  const auto& [x, y, z] = tiling_.box;
  while (has_tiles()) {
    const uint64_t row = claimed_.begin / tiling_.across();
    items_.begin = items_.end = x.begin + claimed_.begin % tiling_.across() * tiling_.width;
    take_tiles();
    code.object.entry()(&frame, items_.begin, items_.end, y.begin + row % y.size(),
                        z.begin + row / y.size());
    if (failure_) std::rethrow_exception(failure_);
  }
}

uint32_t RefilledRun::lengthen(uint32_t wanted) noexcept {
  try {
    while (!failure_ && items_.size() < std::min<uint64_t>(wanted, long_call) &&
           items_.end < tiling_.box[0].end && has_tiles() && claimed_.begin == next_tile_) {
      take_tiles();
    }
  } catch (...) {
    failure_ = std::current_exception();
  }
  return uint32_t(items_.size());
}

bool RefilledRun::has_tiles() {
  if (claimed_.size() == 0) claimed_ = claims_.next().value_or(Interval{});
  return claimed_.size() != 0;
}

void RefilledRun::take_tiles() {
  const uint64_t left_in_row = tiling_.across() - claimed_.begin % tiling_.across();
  const uint64_t count = std::min({claimed_.size(), left_in_row, long_call / tiling_.width});
  items_.end = std::min(items_.end + count * tiling_.width, tiling_.box[0].end);
  next_tile_ = claimed_.begin += count;
}

}  // namespace trefoil::lanepipe
