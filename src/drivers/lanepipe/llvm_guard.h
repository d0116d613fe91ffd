#pragma once

#include <utility>

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"
#include "util/code_failure.h"

namespace llvm {
class LLVMContext;
}

namespace trefoil::lanepipe {

inline void check(llvm::Error error) {
  if (error) throw CodeFailure(llvm::toString(std::move(error)));
}

template <typename Value>
Value take(llvm::Expected<Value> result) {
  check(result.takeError());
  return std::forward<Value>(*result);
}

// Runs `work`, which uses LLVM with `context`. Where LLVM would end the process, and between passes
// once the Stage is over its time, a CodeFailure is thrown. LLVM is not written for exceptions, so
// what it was working on must then be neither used nor destroyed.
void run_guarded(llvm::LLVMContext& context, llvm::function_ref<void()> work);

}  // namespace trefoil::lanepipe
