#pragma once

// A debugger or a profiler shows only source that it finds in a file.

#include <map>
#include <string>

#include "spirv/module_index.h"

namespace trefoil::lower {

// Writes the sources that the module holds, unless they are there already. Gives the folder of each
// by its name. One that cannot be written is left out.
std::map<std::string, std::string> write_listings(const spirv::ModuleIndex& module);

}  // namespace trefoil::lower
