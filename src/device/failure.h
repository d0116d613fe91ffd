#pragma once

#include <stdexcept>

#include "util/code_failure.h"

namespace trefoil::device {

// A driver refused a request, or the device was lost.
struct Failure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// There is no room for a buffer or a texture.
struct AllocationFailure : Failure {
  using Failure::Failure;
};

}  // namespace trefoil::device
