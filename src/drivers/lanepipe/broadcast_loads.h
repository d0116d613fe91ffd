#pragma once

#include "llvm/IR/Module.h"

namespace trefoil::lanepipe {

// For AVX-512, LLVM 15 takes a load that repeats 32 bytes across a register for one that repeats
// the first 16 of them, if a block has both. It makes such loads of all sorts of shuffles, and of
// stores side by side. This hides from it what is loaded, wherever the longer one could come about.
void fence_broadcast_loads(llvm::Module& module);

}  // namespace trefoil::lanepipe
