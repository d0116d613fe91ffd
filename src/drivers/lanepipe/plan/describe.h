#pragma once

#include <string>

#include "drivers/lanepipe/plan/arrangement.h"

namespace trefoil::lanepipe {

// The kernel as the gang runs it: each value with its shape and layout, and each branch and loop
// with whether it needs a mask.
std::string describe(const Arrangement& arrangement, const Gang& gang);

// Throws CodeFailure unless the arrangement is all that the emitter takes it for.
void validate(const Arrangement& arrangement);

}  // namespace trefoil::lanepipe
