#pragma once

#include "drivers/lanepipe/emit/builder.h"

namespace trefoil::lanepipe {

// Each lane gets the element of `vector` that the low bits of its own in `lanes` name.
Value* permute(Builder& b, Value* vector, Value* lanes);

}  // namespace trefoil::lanepipe
