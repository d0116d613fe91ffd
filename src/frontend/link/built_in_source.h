#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "program/symbols.h"

namespace trefoil::compiler {

// OpenCL C that defines `function` to do what an import would, if that is a built-in function.
// Whether it is one shows only when the text is compiled. Gives nothing if it cannot be.
std::optional<std::string> built_in_source(const Symbol& import, std::string_view function);

}  // namespace trefoil::compiler
