#pragma once

#include <set>

#include "nir.h"

namespace trefoil::lanepipe {

// The loads that may find different values at one address as the gangs of a group come by, one
// after the other. What such a load gives must be kept for each gang across a barrier.
std::set<const nir_instr*> find_unsettled_loads(nir_function_impl* function);

}  // namespace trefoil::lanepipe
