#pragma once

#include "frontend/clang/front_end.h"

namespace clang {
class CodeGenerator;
class SourceLocation;
class SourceManager;
}  // namespace clang

namespace trefoil::compiler {

// As Clang's own messages give it.
Position position_of(clang::SourceLocation location, const clang::SourceManager& sources);

// Fills `declarations` and `contraction_off` from the syntax tree of each symbol that was emitted.
void collect_declarations(clang::CodeGenerator& generator, CompiledSource& compiled);

}  // namespace trefoil::compiler
