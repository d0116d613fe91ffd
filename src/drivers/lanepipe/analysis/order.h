#pragma once

// Whether a kernel can tell in which order its work-items run.

#include "drivers/lanepipe/analysis/shapes.h"

namespace trefoil::lanepipe {

// It looks at what an atomic found, or leaves the last of several exchanges.
bool sees_order_of_atomics(nir_shader* shader);

// It reads what a near neighbour has just written to local memory, with no barrier in between. That
// is a race, which kernels from the days of 32 lanes in lockstep count on winning.
bool assumes_lockstep(nir_function_impl* function, const Shapes& shapes);

constexpr unsigned lockstep_lanes = 32;

}  // namespace trefoil::lanepipe
