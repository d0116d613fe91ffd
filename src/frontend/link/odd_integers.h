#pragma once

#include "spirv/editable_module.h"

namespace trefoil::compiler {

// LLVM makes integers of any width out of bit-fields, small structs and switches. Those of fewer
// than 64 bits become the next wider kind, with the spare bits clear. A function that does with
// them what is not handled gets a note of its need. The module need not be valid.
void widen_odd_integers(spirv::EditableModule& module);

}  // namespace trefoil::compiler
