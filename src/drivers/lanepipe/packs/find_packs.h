#pragma once

#include "drivers/lanepipe/analysis/packs.h"
#include "drivers/lanepipe/analysis/shapes.h"

namespace trefoil::lanepipe {

// Finds the short vectors in scalar code, whether the kernel wrote them as such or not, and puts
// the operations of each next to each other. `gang` tells apart all shapes that matter.
Packs gather_packs(nir_shader* shader, const Variant& variant, const Gang& gang);

// The steps of that.

// Grows packs from loads, stores and phis. Members may still depend on each other.
Packs find_packs(nir_function_impl* function, const Shapes& shapes);
// Where an integer sum or the like takes in a whole pack, makes it of halves of that pack.
bool halve_reductions(nir_function_impl* function, const Packs& packs);
// Reorders each block, and drops the packs that cannot be brought together.
void schedule_packs(nir_function_impl* function, Packs& packs);

}  // namespace trefoil::lanepipe
