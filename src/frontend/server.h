#pragma once

#include <string_view>

namespace trefoil::compiler {

// Answers the requests that arrive on standard input, until the driver is gone or has long been
// idle.
[[noreturn]] void serve();

// Ends the process, with `reason` as the error in the build log. For limits that are met deep in
// Clang, where no exception may pass.
[[noreturn]] void give_up(std::string_view reason);

}  // namespace trefoil::compiler
