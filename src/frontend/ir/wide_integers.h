#pragma once

// In Clang's OpenCL C, `long long` has 128 bits, so `1ULL << n` is arithmetic on such a number.
// SPIR-V has none, and carries it as a vector of two 64-bit halves.

#include "spirv/editable_module.h"

namespace llvm {
class Module;
}

namespace trefoil::compiler {

// Before translation: computes on the halves, so that wide values are only moved and stored.
// Throws BadInput.
void split_wide_arithmetic(llvm::Module& module);

// After translation: makes vectors of the wide type and its constants. Throws BadInput.
void replace_wide_type(spirv::EditableModule& module);

}  // namespace trefoil::compiler
