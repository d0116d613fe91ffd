#pragma once

#include <string>
#include <vector>

#include "drivers/lanepipe/plan/arrangement.h"

namespace trefoil::lanepipe {

// One way to run a variant. All give the same results.
struct Plan {
  Approach approach;
  Gang gang;
  // Flat launches are dealt out in tiles of this many work-items. A width of zero means whole rows.
  // Work-groups go column by column through bands of this height.
  uint32_t tile_width = 0;
  uint32_t tile_height = 1;
  float cycles = 0;          // For each work-item, as estimated.
  bool is_required = false;  // The kernel has a race that it wins only in this way.

  std::string text() const;
};

// The plans that are worth a try, with the most promising first. `shader` is specialized for the
// variant.
std::vector<Plan> plans_for(const nir_shader& shader, const Variant& variant);

}  // namespace trefoil::lanepipe
