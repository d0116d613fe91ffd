#pragma once

namespace llvm {
class Module;
}

namespace trefoil::compiler {

// Clang makes LLVM's atomic instructions of `__atomic_*`, `__sync_*`, `__c11_atomic_*` and
// `__opencl_atomic_*`, and the translator takes only some. This replaces them all by SPIR-V's
// operations on integers of 32 or 64 bits, at the device's scope. Throws BadInput.
void legalize_atomics(llvm::Module& module);

}  // namespace trefoil::compiler
