#pragma once

// The operators and built-in functions that kernels use, on one lane.

#include <span>

#include "random/code.h"

namespace trefoil::random {

struct Operation {
  const char* name;
  Value (*apply)(Type, Wide, Wide);

  Value operator()(Type type, Value a, Value b) const {
    return apply(type, type.widen(a), type.widen(b));
  }
};

using Operations = std::span<const Operation>;

// On integers. A result is still to be wrapped to its type.
extern const Operations wrapping_operators, divisions, shifts, binary_functions, unary_functions;
// On floats. Each is specified to the last bit, the last two only under a build option.
extern const Operations float_operators, binary_float_functions, unary_float_functions;
extern const Operation float_division, square_root;
// On either.
extern const Operations comparisons;

const Operation& named(Operations operations, std::string_view name);

Expression apply(std::string text, Operation operation, Type type, const Expression& a,
                 const Expression& b);
Expression infix(const Expression& a, Operation operation, Type type, const Expression& b);

// As convert_TYPE does, and from a float to an integer as convert_TYPE_sat does.
Value convert_value(Type to, Type from, Value value);

}  // namespace trefoil::random
