#pragma once

#include "drivers/lanepipe/analysis/shapes.h"
#include "drivers/lanepipe/instructions.h"

namespace trefoil::lanepipe {

// Whether the access jumps from lane to lane but is contiguous from row to row, as one side of a
// transposition is. While all lanes are active, each can then move its rows as one record.
bool is_crosswise(const AccessInfo& access, const Shapes& shapes, const Variant& variant);

}  // namespace trefoil::lanepipe
