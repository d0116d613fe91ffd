#pragma once

#include <stdexcept>

namespace trefoil {

// A valid kernel could not be lowered for a device, or made into its machine code. The reason goes
// into the program's build log.
struct CodeFailure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace trefoil
