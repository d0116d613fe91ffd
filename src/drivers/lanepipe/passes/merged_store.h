#pragma once

#include "nir.h"

namespace trefoil::lanepipe {

// Whether the two values come by the same arithmetic from the same values.
bool are_computed_alike(nir_scalar one, nir_scalar other);

// Replaces two stores of one size by one after the branch, and leaves registers to be lowered. The
// second is within the branch. The first is on its other side, or else before it and to the same
// place. Both must be free to move that far.
nir_intrinsic_instr* store_after(nir_if* branch, nir_intrinsic_instr* first,
                                 nir_intrinsic_instr* second);

}  // namespace trefoil::lanepipe
