#include "device/gallium/hazards.h"

#include <algorithm>

namespace trefoil::device {

bool Hazards::add(std::span<const ResourceUse> uses) {
  // Beyond this, searching costs more than a barrier does.
  constexpr size_t most_pending = 256;
  const auto conflicts = [&](const ResourceUse& use) {
    return std::ranges::any_of(pending_, [&](const ResourceUse& earlier) {
      return earlier.resource == use.resource && (earlier.written || use.written);
    });
  };
  const bool barrier = pending_.size() > most_pending || std::ranges::any_of(uses, conflicts);
  if (barrier) pending_.clear();
  pending_.insert(pending_.end(), uses.begin(), uses.end());
  return barrier;
}

}  // namespace trefoil::device
