#include "drivers/lanepipe/runtime/groups.h"

#include <algorithm>

#include "drivers/lanepipe/runtime/patience.h"
#include "drivers/lanepipe/runtime/workspace.h"

namespace trefoil::lanepipe {
namespace {

using Triple = std::array<uint32_t, 3>;

// Goes through the groups without a division for each.
class GroupWalk {
 public:
  GroupWalk(const Triple& grid, uint32_t band, uint64_t number) : grid_(grid), band_(band) {
    const uint64_t plane = uint64_t{grid[0]} * grid[1];
    const uint64_t in_band = number % plane % (uint64_t{grid[0]} * band);
    top_ = uint32_t(number % plane / (uint64_t{grid[0]} * band) * band);
    group = {uint32_t(in_band / height()), top_ + uint32_t(in_band % height()),
             uint32_t(number / plane)};
  }

  Triple group{};

  void advance() {
    auto& [x, y, z] = group;
    if (++y < top_ + height()) return;
    if (++x == grid_[0]) {
      x = 0;
      top_ = y == grid_[1] ? 0 : y;
      z += top_ == 0;
    }
    y = top_;
  }

 private:
  uint32_t height() const { return std::min(band_, grid_[1] - top_); }

  Triple grid_;
  uint32_t band_;
  uint32_t top_;
};

}  // namespace

void run_groups(Claims& claims, const Version& version, Frame frame, uint64_t shared_bytes,
                uint64_t first, uint32_t band) {
  const Code& code = *version.code(Style::careful);
  Workspace workspace;
  workspace.provide(frame, shared_bytes, code.footprint);
  Patience patience;
  frame.patience = &patience;
  frame.patience_lasts = [](Patience* own, uint32_t gang, uint32_t tries) {
    return own->lasts(gang, tries);
  };
  while (const auto groups = claims.next()) {
    GroupWalk walk(frame.grid, band, first + groups->begin);
    for (uint64_t left = groups->size(); left > 0; --left, walk.advance()) {
      frame.group = walk.group;
      code.object.entry()(&frame, 0, 0, 0, 0);
    }
  }
}

}  // namespace trefoil::lanepipe
