#pragma once

// The three floating-point types, with long double as the host's stand-in for each.

#include <cstddef>
#include <random>
#include <string>
#include <vector>

#include <CL/cl_ext.h>

namespace trefoil::test {

using Real = long double;

struct NumberFormat {
  std::string name;
  size_t size;
  int precision;
  int highest_exponent;
  cl_device_info capabilities;  // The query for them.

  Real smallest_normal() const;
  Real largest() const;
  Real round(Real value) const;
  // In units of the last place of `exact`.
  Real error(Real value, Real exact) const;

  std::vector<std::byte> encode(const std::vector<Real>& values) const;
  std::vector<Real> decode(const std::vector<std::byte>& bytes) const;

  // Zeros, infinities, NaN, the ends of the range, and numbers where functions change their ways.
  std::vector<Real> special_values() const;
  // Of any size, or of an everyday size, or close to a multiple of 1/2 or of pi / 2.
  Real random_value(std::mt19937_64& random) const;
};

inline const NumberFormat half_format{"half", 2, 11, 15, CL_DEVICE_HALF_FP_CONFIG};
inline const NumberFormat float_format{"float", 4, 24, 127, CL_DEVICE_SINGLE_FP_CONFIG};
inline const NumberFormat double_format{"double", 8, 53, 1023, CL_DEVICE_DOUBLE_FP_CONFIG};

}  // namespace trefoil::test
