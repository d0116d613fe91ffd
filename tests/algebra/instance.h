#pragma once

#include "algebra/rules.h"
#include "algebra/sketch.h"

namespace trefoil::test {

// Draws an expression of the form of the rule's left side. The sizes, the constants and what stands
// for each variable are random, and Mesa's matcher decides whether they meet the rule's conditions.
// Returns false if the sizes that were drawn do not fit together.
bool draw_instance(Sketch& sketch, const Rule& rule, Random& random, Values values);

}  // namespace trefoil::test
