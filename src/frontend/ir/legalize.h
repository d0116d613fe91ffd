#pragma once

#include <string_view>

namespace llvm {
class Module;
}

namespace trefoil::compiler {

// The translator takes every mangled name for a built-in's. So the program's own overloaded
// functions carry this prefix on their way through it.
inline constexpr std::string_view own_function_prefix = "own.";

// Rewrites what the translator refuses or gets wrong.
void legalize_for_translator(llvm::Module& module);

}  // namespace trefoil::compiler
