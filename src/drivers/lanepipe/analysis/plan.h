#pragma once

#include "drivers/lanepipe/variant.h"

namespace trefoil::lanepipe {

// How a variant is best run.
struct Plan {
  Gang gang;
  // Flat launches are dealt out in tiles of this many work-items. A width of zero means whole rows.
  uint32_t tile_width = 0;
  uint32_t tile_height = 1;
};

// `shader` is specialized for the variant.
Plan plan_for(nir_shader* shader, const Variant& variant);

}  // namespace trefoil::lanepipe
