#pragma once

// The instructions of x86 on floats that LLVM has no operation for. Each function takes a scalar or
// a vector of any length, and gives the same for all, so that no result depends on the gang.

#include "drivers/lanepipe/emit/builder.h"

namespace trefoil::lanepipe {

// Of floats with AVX, and of doubles too with AVX-512.
Value* estimate_inverse_root(Builder& b, Value* x);

// Of doubles, too large by one part in 2^37 to 2^39. Needs AVX-512.
Value* generous_reciprocal(Builder& b, Value* x);

// x * 2^exponent with one rounding, for a whole exponent of the type of `x`. Needs AVX-512.
Value* scale_by_power_of_two(Builder& b, Value* x, Value* exponent);

}  // namespace trefoil::lanepipe
