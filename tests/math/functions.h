#pragma once

#include <array>
#include <ostream>
#include <string>
#include <vector>

#include "math/number_format.h"

namespace trefoil::test {

struct Operands {
  Real x;
  Real y;
  Real z;
  int n;
};

struct MathFunction {
  std::string name;
  // In x, y and z of type T, and the int n. It may store to `T stored` and `int count`.
  std::string expression;
  // Allowed error in ulp, for half, float and double. A negative bound leaves the type out.
  std::array<double, 3> bounds;
  Real (*exact)(const Operands&);
  // Whether the specification says what these operands give. Null if it always does.
  bool (*is_defined)(const Operands&) = nullptr;
  const char* options = "";
};

const std::vector<MathFunction>& math_functions();

inline void PrintTo(const MathFunction& function,
                    std::ostream* out) {  // NOLINT: GoogleTest's name.
  *out << function.expression;
}

}  // namespace trefoil::test
