#pragma once

#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"

namespace trefoil::lanepipe {

// Makes a function with a large frame first touch each of its pages from the top, so that it cannot
// step over the guard page of the application's stack. `generator` has its machine passes by now.
void probe_stacks(llvm::Module& module, llvm::legacy::PassManager& generator);

}  // namespace trefoil::lanepipe
