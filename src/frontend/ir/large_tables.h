#pragma once

namespace llvm {
class GlobalVariable;
class Module;
}  // namespace llvm

namespace trefoil::compiler {

bool is_large_table(const llvm::GlobalVariable& global);

// A SPIR-V instruction has at most 65,535 words, so no constant can have more elements than that,
// and each element costs the translator and the linker much. This gives each large variable the
// same bytes as rows of 64-bit words, and casts its address to the type that it had.
void pack_large_tables(llvm::Module& module);

}  // namespace trefoil::compiler
