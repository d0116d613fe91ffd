#pragma once

#include <cstdint>

#include "lower/rewrite/rewrites.h"

namespace trefoil::lower {

// For an OpenCL.std instruction that a few integer operations compute at every size. Empty for any
// other.
Expansion find_bitwise_built_in(uint32_t opcode);

}  // namespace trefoil::lower
