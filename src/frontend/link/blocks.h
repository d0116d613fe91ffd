#pragma once

// The blocks that kernels enqueue.

#include "spirv/editable_module.h"

namespace trefoil::compiler {

// Clang makes a kernel of each, which the host is not to see and which no other unit may clash
// with.
void hide_block_kernels(spirv::EditableModule& module);

// Gives each block of an executable a number, and an entry point that is launched like any other.
// That takes the captures by value, or by a global pointer if they are large, and then the local
// pointers. Throws BadInput.
void add_block_kernels(spirv::EditableModule& module);

}  // namespace trefoil::compiler
