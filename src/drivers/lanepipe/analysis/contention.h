#pragma once

// Loops in which work-items compete for one word. Lanes that run them side by side get in each
// other's way.

#include "drivers/lanepipe/variant.h"
#include "nir.h"

namespace trefoil::lanepipe {

// Whether its loop tries this exchange until nobody has come between, as in an atomic sum of
// floats. With n lanes on one word that takes n turns of n tries.
bool is_retried(const nir_instr* instruction, const Variant& variant);

// Whether a loop waits for a lock. A lane that has it could not go on while its neighbours wait.
bool has_spin_lock(nir_shader* shader, const Variant& variant);

}  // namespace trefoil::lanepipe
