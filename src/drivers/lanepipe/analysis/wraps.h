#pragma once

#include "drivers/lanepipe/analysis/shapes.h"
#include "drivers/lanepipe/instructions.h"

namespace trefoil::lanepipe {

// Whether the words of local memory that a vector accesses are likely to be contiguous but for one
// jump, as with `tile[(id + turn) & 31]`, where that jump comes too often to be guessed away.
bool wraps_round(const AccessInfo& access, const Shapes& shapes);

}  // namespace trefoil::lanepipe
