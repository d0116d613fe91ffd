#pragma once

// The instructions of x86 that give a few good bits quickly. Each function takes a scalar or a
// vector of any length, and gives the same for all, so that no result depends on the gang.

#include "drivers/lanepipe/emit/builder.h"

namespace trefoil::lanepipe {

// Of floats. Needs AVX.
Value* estimate_inverse_root(Builder& b, Value* x);

// Of doubles, too large by one part in 2^37 to 2^39. Needs AVX-512.
Value* generous_reciprocal(Builder& b, Value* x);

}  // namespace trefoil::lanepipe
