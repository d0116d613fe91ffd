#pragma once

#include <string>

namespace llvm {
class DIBuilder;
class DIType;
}  // namespace llvm

namespace trefoil::lanepipe {

// From the type of a VariableNote. Null if that is malformed.
llvm::DIType* read_type(llvm::DIBuilder& builder, const std::string& text);

// Whether it is a pointer, under whatever name.
bool is_pointer(const llvm::DIType* type);

}  // namespace trefoil::lanepipe
