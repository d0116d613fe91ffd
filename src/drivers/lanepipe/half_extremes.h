#pragma once

#include "llvm/IR/Module.h"

namespace trefoil::lanepipe {

// InstCombine takes the minimum or maximum of two widened halves on the halves themselves, and for
// x86 LLVM 15 then finds no instruction. This widens them again.
void widen_half_extremes(llvm::Module& module);

}  // namespace trefoil::lanepipe
