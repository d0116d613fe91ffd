#pragma once

// In `row[x / 2]` neighbours share elements, so all that a vector of work-items
// reads lies within one vector of memory: a window.

#include "drivers/lanepipe/analysis/shapes.h"
#include "drivers/lanepipe/instructions.h"

namespace trefoil::lanepipe {

// Whether the lanes are likely to be in the window that starts at the first. The code must test it.
bool reads_window(const AccessInfo& load, const Shapes& shapes);

}  // namespace trefoil::lanepipe
