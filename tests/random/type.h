#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace trefoil::random {

// An integer extended to 64 bits by its type's sign, the bits of a float, or an address.
using Value = uint64_t;
using Wide = __int128;

// The model throws this where a kernel does something whose result OpenCL leaves open.
struct Undefined {};

// A scalar type.
struct Type {
  int bits;
  bool is_signed;
  bool is_float = false;
  bool flushes = false;  // The device may take a denormal for zero.

  std::string name() const;
  size_t size() const { return bits / 8; }
  Value wrap(Value value) const;
  Value saturate(Wide value) const;
  Wide widen(Value value) const;

  // Between a float's bits and its number. All NaNs are one to the model, so no kernel may look
  // at the bits of one.
  double number(Value value) const;
  Value round(double number) const;
  bool is_nan(Value value) const;
  // Refuses the floats that devices treat differently: signalling NaNs, and flushed denormals.
  Value checked(Value value) const;
};

inline constexpr Type uchar_type{8, false}, int_type{32, true}, uint_type{32, false},
    ulong_type{64, false};

}  // namespace trefoil::random
