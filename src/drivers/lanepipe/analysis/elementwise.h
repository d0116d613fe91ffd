#pragma once

#include <set>

#include "drivers/lanepipe/analysis/shapes.h"

namespace trefoil::lanepipe {

// The loads and stores of short vectors between which every component is treated alike and on its
// own, as in `c[i] = a[i] + b[i]` on float4. It does not matter there which lane holds which
// element, so while all lanes are active they can move whole vectors with no shuffle.
std::set<const nir_instr*> find_elementwise(nir_block* block, const Shapes& shapes,
                                            const Variant& variant);

}  // namespace trefoil::lanepipe
