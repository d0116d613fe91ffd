#pragma once

// The linker of SPIRV-Tools takes time quadratic in the decorations, lacks LinkOnceODR, and refuses
// what C allows: a pointer to a struct that one side leaves opaque, or an `extern` array with no
// length. So modules are joined here.

#include <vector>

#include "spirv/editable_module.h"

namespace trefoil::compiler {

// Joins modules, and binds each import that has a definition. check_link() must have passed.
spirv::EditableModule link_modules(std::vector<spirv::EditableModule> inputs);

// Puts each constant and variable after those that it is made from.
void order_globals(spirv::EditableModule& module);

}  // namespace trefoil::compiler
