#pragma once

#include "llvm/IR/Module.h"

namespace trefoil::lanepipe {

// For AVX-512, LLVM makes one masked vpternlog of `c ? a & m | b & ~m : a` with a constant `m`, and
// gives it the wrong truth table. This keeps the bitwise operations apart from the selection.
void fence_bit_selections(llvm::Module& module);

}  // namespace trefoil::lanepipe
