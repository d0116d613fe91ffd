#pragma once

// The form of a lowered kernel in the disk cache, which vouches for the bytes that it returns.

#include <string>
#include <string_view>

#include "lower/lower.h"

namespace trefoil::lower {

std::string serialise(const LoweredKernel& kernel);
LoweredKernel deserialise(std::string_view bytes, const Target& target);

}  // namespace trefoil::lower
