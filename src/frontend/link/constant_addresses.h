#pragma once

#include "spirv/editable_module.h"

namespace trefoil::compiler {

// Mesa takes no constant that is made from the address of a variable. So each function that uses
// one computes it at its start instead.
void compute_constant_addresses(spirv::EditableModule& module);

}  // namespace trefoil::compiler
