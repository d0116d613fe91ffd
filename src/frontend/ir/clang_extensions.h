#pragma once

namespace llvm {
class Module;
}

namespace trefoil::compiler {

// Replaces those of Clang's `__builtin_` functions and `asm` statements that the translator lacks
// or gets wrong. It may leave 128-bit arithmetic. Throws BadInput.
void legalize_clang_extensions(llvm::Module& module);

}  // namespace trefoil::compiler
