#pragma once

#include <cstdint>
#include <vector>

#include "spirv/instruction.h"

namespace trefoil::compiler {

// A module without the capabilities that no device has, which the validator may not even know.
// Each function that needs one keeps only its signature, and a note of what it needed. Throws
// BadInput.
std::vector<uint32_t> without_foreign_parts(std::vector<uint32_t> module);

}  // namespace trefoil::compiler
