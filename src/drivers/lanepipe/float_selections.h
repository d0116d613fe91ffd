#pragma once

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/IR/Module.h"

namespace trefoil::lanepipe {

// For Arm, LLVM makes a minimum or a maximum of `x < 0 ? x : 0` and its like. That instruction
// gives other results for a negative zero and for a signalling not-a-number. This hides from LLVM
// that the values which are compared are also those which are selected.
void fence_float_selections(llvm::Module& module);

// InstCombine makes `x + (c ? y : -0.0)` of `c ? x + y : x`, and the like of the other operations.
// That changes an `x` which the kernel only copies, if its bits are those of a signalling
// not-a-number or of a denormal that gets flushed. It spares an operation that has a second use, so
// each that is selected has one while `combine` runs.
void keeping_float_selections(llvm::Module& module, llvm::function_ref<void()> combine);

}  // namespace trefoil::lanepipe
