#pragma once

#include <string>
#include <string_view>

namespace trefoil::lanepipe {

// LLVM's assembly as people read it: each line of the source stands before its code, and the
// directives and sections for debuggers are gone. `comment` is what begins one.
std::string with_source_lines(std::string_view assembly, std::string_view comment);

}  // namespace trefoil::lanepipe
