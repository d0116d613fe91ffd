#pragma once

#include <cstdint>
#include <vector>

#include "spirv/instruction.h"

namespace trefoil::compiler {

// A module without what only advises an optimiser or a debugger. Mesa refuses much of that, and the
// validator refuses what is newer than itself or what compilers are careless with. How the host may
// reach a variable becomes a note. Throws BadInput.
std::vector<uint32_t> without_hints(spirv::Words module);

}  // namespace trefoil::compiler
