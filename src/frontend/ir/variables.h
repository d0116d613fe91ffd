#pragma once

namespace llvm {
class Module;
}

namespace trefoil::compiler {

// Takes Clang's declarations of variables out of the code, and names each variable as the source
// does. With `for_debugger`, each is declared anew by a call; see VariableNote.
void note_variables(llvm::Module& module, bool for_debugger);

}  // namespace trefoil::compiler
