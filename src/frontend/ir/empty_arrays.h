#pragma once

namespace llvm {
class Module;
}

namespace trefoil::compiler {

// SPIR-V has no array of length zero, which is what Clang makes of `extern constant int table[]`
// and of a struct's flexible last member.
void remove_empty_arrays(llvm::Module& module);

}  // namespace trefoil::compiler
