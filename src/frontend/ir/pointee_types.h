#pragma once

namespace clang {
class CodeGenerator;
}

namespace trefoil::compiler {

// Where LLVM's pointers are opaque, the translator guesses what a parameter points to from its
// uses, and two units would disagree. This tells it what the source says.
void state_pointee_types(clang::CodeGenerator& generator);

}  // namespace trefoil::compiler
