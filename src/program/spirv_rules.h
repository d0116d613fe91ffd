#pragma once

// Which SPIR-V capabilities a device takes.

#include <cstdint>
#include <optional>
#include <string>

#include "program/feature_set.h"

namespace trefoil::compiler {

// Whether any device can have the capability.
bool is_implemented(uint32_t capability);

// Whether all that the capability allows can be left out of a module without changing its results.
bool is_hint(uint32_t capability);

// Nothing if the device has the capability. Else its name, with the feature that would bring it.
std::optional<std::string> unmet_capability(uint32_t capability, const FeatureSet& features);

}  // namespace trefoil::compiler
