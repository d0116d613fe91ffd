#pragma once

#include <cstdint>

#include "nir.h"

namespace trefoil::lanepipe {

// The axis of the ids along which neighbouring work-items are closest in memory. That is the first
// unless another is clearly better, as where a kernel takes the first id for a row's number.
uint8_t densest_axis(nir_function_impl* function);

}  // namespace trefoil::lanepipe
