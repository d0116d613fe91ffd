#pragma once

namespace llvm {
class Module;
}

namespace trefoil::compiler {

// From version 21 on, Clang makes two functions of a kernel: one has the body, and the entry point
// only calls that. This makes them one again, so that a kernel is one symbol in a link and one
// frame in a debugger, and a unit links with those that an older Clang has compiled.
void join_kernels_with_bodies(llvm::Module& module);

}  // namespace trefoil::compiler
