#pragma once

#include <string>

#include "drivers/lanepipe/plan/plan.h"

namespace trefoil::lanepipe {

// How a specialized shader runs under a plan, and what slows it, in the terms of its source and as
// a compiler's messages. `how` is the plan's text.
std::string remarks_on(const nir_shader& shader, const Variant& variant, const Plan& plan,
                       const std::string& how);

// Notes in each access's position which array it goes to, while that is still known.
void name_objects(nir_shader* shader);

}  // namespace trefoil::lanepipe
