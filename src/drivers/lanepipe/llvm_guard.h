#pragma once

#include "llvm/ADT/STLFunctionalExtras.h"

namespace llvm {
class LLVMContext;
}

namespace trefoil::lanepipe {

// Runs `work`, which uses LLVM with `context`. Where LLVM would end the process, and between passes
// once the Stage is over its time, a CodeFailure is thrown. LLVM is not written for exceptions, so
// what it was working on must then be neither used nor destroyed.
void run_guarded(llvm::LLVMContext& context, llvm::function_ref<void()> work);

}  // namespace trefoil::lanepipe
