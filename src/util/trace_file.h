#pragma once

#include <sys/types.h>

#include <string_view>

namespace trefoil::trace {

// Adds elements to the JSON array in the file that TREFOIL_TRACE names. Each begins with a comma.
// The array is closed again in the same write, so the file is whole however the process ends. A
// file that cannot be written is reported once. `process` is the caller's.
void append(std::string_view elements, pid_t process);

}  // namespace trefoil::trace
