#pragma once

#include <optional>
#include <string>

namespace llvm {
class DIType;
}

namespace trefoil::compiler {

// The type of a VariableNote, as docs/binary-format.md spells it. Gives nothing for a type that is
// too large, or that holds what has no bytes to show, such as an image.
std::optional<std::string> describe_type(const llvm::DIType* type);

}  // namespace trefoil::compiler
