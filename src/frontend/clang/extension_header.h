#pragma once

// The built-in functions of the extensions that Clang does not declare by itself.

#include <string>
#include <string_view>

#include "program/feature_set.h"

namespace trefoil::compiler {

// Whether the header may declare that name.
bool is_extension_function(std::string_view name);

std::string extension_header(const FeatureSet& features);

}  // namespace trefoil::compiler
