#pragma once

#include "llvm/IR/Module.h"

namespace trefoil::lanepipe {

// IndVarSimplify counts with an integer where a float goes from one whole constant to another, even
// if its sums round on the way. This hides where floats start, until the next InstCombine.
void protect_float_counters(llvm::Module& module);

}  // namespace trefoil::lanepipe
