#pragma once

namespace llvm {
class Module;
}

namespace trefoil::compiler {

// Drops what Clang makes of the attributes that are for an object file or for other tools, such as
// `used`, `section` and `annotate`, and gives `weak` and `alias` a form that SPIR-V has. Throws
// BadInput.
void legalize_attributes(llvm::Module& module);

}  // namespace trefoil::compiler
