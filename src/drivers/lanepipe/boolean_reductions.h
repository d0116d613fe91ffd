#pragma once

#include "llvm/IR/Module.h"

namespace trefoil::lanepipe {

// For Arm, LLVM 15 tests whether any or all of a vector's booleans are true by an unsigned maximum
// or minimum, and leaves in the bits above those that were cut from wider numbers. This makes a sum
// of each such test, and of each vector of booleans that is read as bits.
void sum_boolean_reductions(llvm::Module& module);

}  // namespace trefoil::lanepipe
