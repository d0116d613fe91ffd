#pragma once

#include "spirv/editable_module.h"

namespace trefoil::compiler {

// Mends what the translators of SYCL and HIP compilers are careless with, and other drivers do not
// mind: the order of blocks and variables, phis, the lists of entry points, missing extensions, and
// the check of a product for overflow. The module need not be valid.
void repair(spirv::EditableModule& module);

}  // namespace trefoil::compiler
