#pragma once

// Loops in which work-items compete for one word. Lanes that run them side by side get in each
// other's way.

#include "drivers/lanepipe/analysis/shapes.h"

namespace trefoil::lanepipe {

// Whether its loop tries this exchange until nobody has come between, as in an atomic sum of
// floats. With n lanes on one word that takes n turns of n tries.
bool is_retried(const nir_instr* instruction, const Variant& variant);

// Whether lanes leave a waiting loop one by one, each watching one place, as at a lock.
bool lanes_queue_up(nir_function_impl* function, const Shapes& shapes, const Variant& variant);

}  // namespace trefoil::lanepipe
