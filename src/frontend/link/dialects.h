#pragma once

#include "spirv/editable_module.h"

namespace trefoil::compiler {

// Says in older terms what the system's SPIRV-Tools may not know: conversions of bfloat16 become
// calls to their built-in functions, and the format of a printf is cast to constant memory.
void express_in_older_terms(spirv::EditableModule& module);

}  // namespace trefoil::compiler
