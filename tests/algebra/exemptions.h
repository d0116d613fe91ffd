#pragma once

#include "algebra/rules.h"

namespace trefoil::test {

// Whether no kernel can meet the rule, or it is a driver's stand-in for an operation that it lacks.
bool is_exempt(const Rule& rule);

}  // namespace trefoil::test
