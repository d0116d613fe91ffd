#pragma once

#include "spirv/editable_module.h"

namespace llvm {
class Module;
}

namespace trefoil::compiler {

// Clang's output to SPIR-V. Throws BadInput, unless the translator ends the process.
spirv::EditableModule translate(llvm::Module& module);

}  // namespace trefoil::compiler
