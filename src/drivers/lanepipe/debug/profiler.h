#pragma once

#include <string_view>

namespace trefoil::lanepipe {

// Lets perf find the names and the lines of an object that has been linked, with its code at the
// start of a page. It must not have begun to run.
void tell_profiler(std::string_view object, char* code, std::string_view name);

}  // namespace trefoil::lanepipe
