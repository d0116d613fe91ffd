#pragma once

namespace llvm {
class Module;
}

namespace trefoil::compiler {

// Rewrites the calls of built-in functions that the translator refuses, crashes on or gets wrong.
// The program's own functions must already have names that no built-in has.
void legalize_built_in_calls(llvm::Module& module);

}  // namespace trefoil::compiler
