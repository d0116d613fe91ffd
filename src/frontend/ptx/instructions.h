#pragma once

// Applications put NVIDIA's assembly language, PTX, in their kernels when they see its vendor's id.

namespace llvm {
class Function;
}

namespace trefoil::compiler::ptx {

// Replaces each `asm` statement that has text by what it computes, and tells whether there was any.
// Throws BadInput for all but the instructions on integers and the atomics that docs/kernels.md
// lists.
bool translate_statements(llvm::Function& function);

}  // namespace trefoil::compiler::ptx
