#pragma once

namespace llvm {
class AllocaInst;
class Module;
}  // namespace llvm

namespace trefoil::compiler {

// Marks each variable that may be read before it is written. In a register it would take whatever
// value suits, and TREFOIL_CHECK would have nothing to find.
void mark_unwritten_variables(llvm::Module& module);
bool may_be_unwritten(const llvm::AllocaInst& variable);

}  // namespace trefoil::compiler
