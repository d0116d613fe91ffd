#pragma once

#include "lower/spirv/slice.h"

namespace trefoil::lower {

// Mesa gives what is sampled from an image 32 bits, whatever its type. So halves are sampled as
// floats and converted. Returns true if it has put that in the slice.
bool rewrite_half_sample(Slice& slice, Instruction instruction);

}  // namespace trefoil::lower
