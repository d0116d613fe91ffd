#pragma once

#include <stdexcept>

namespace trefoil {

// Bytes that are no usable program binary or SPIR-V module. what() says why.
class BadInput : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace trefoil
