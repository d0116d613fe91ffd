#pragma once

#include "drivers/lanepipe/analysis/layouts.h"

namespace trefoil::lanepipe {

// The cycles for which an instruction keeps the processor busy, for a whole gang. A pack's leader
// pays for all of it, and for getting its values into and out of their layout. The figures are
// rough, and only have to rank the plans for one kernel.
double price_of(nir_instr* instruction, const Shapes& shapes, const Layouts& layouts,
                bool masked = false);

// The vector registers that a value takes, or its share of those of its pack.
double registers_of(nir_scalar value, const Shapes& shapes, const Layouts& layouts);

// The cycles until an instruction's result can be used, in `scalar` code or in that for the shapes.
double latency_of(const nir_instr* instruction, const Shapes& shapes, bool scalar);

}  // namespace trefoil::lanepipe
