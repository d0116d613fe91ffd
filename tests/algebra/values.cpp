#include "algebra/values.h"

#include <cmath>

namespace trefoil::test {
namespace {

uint64_t edge_integer(Random& random, unsigned bit_size) {
  const uint64_t power = uint64_t{1} << random.below(bit_size);
  const uint64_t sign = uint64_t{1} << (bit_size - 1);
  switch (random.below(10)) {
    case 0:
    case 1: return random.among<uint64_t>({0, 1, ~0ULL, sign, sign - 1, sign + 1});
    case 2: return random.below(4);
    case 3: return random.below(66);
    case 4: return random.among<uint64_t>({7, 8, 15, 16, 24, 31, 32, 33, 63, 64, 255, 256});
    case 5: return random.among({power, power, -power});
    case 6: return random.among({power - 1, power + 1, ~power});
    // Rounding this to a narrower float twice makes a tie of it.
    case 7: return power + (power >> random.among({11, 24})) + random.below(2);
    case 8: return random.among({random.bits() & -power, random.bits() & (power - 1)});
    default: return random.among({random.bits(), random.bits() | ((sign >> bit_size / 2) * 2 - 1)});
  }
}

double edge_magnitude(Random& random, unsigned bit_size) {
  const int precision = bit_size == 16 ? 11 : bit_size == 32 ? 24 : 53;
  const int highest = bit_size == 16 ? 15 : bit_size == 32 ? 127 : 1023;
  const double unit = std::ldexp(1, 1 - precision);
  const double normal = std::ldexp(1, 1 - highest);
  switch (random.below(8)) {
    case 0:
    case 1: return 0;
    case 2: return random.among<double>({INFINITY, NAN});
    case 3: return random.among({0.5, 1.0, 1.0, 1.5, 2.0, 2.5, 3.0});
    case 4: return random.among({normal * unit, normal, std::ldexp(2 - unit, highest), unit / 4});
    case 5: return random.among({1 + unit, 1 - unit / 2, 0.5 - unit / 4, 1 / unit + 1, 0x1p31});
    case 6: return 1 + random.among({0x1p-11, 0x1p-24}) + random.among({0.0, unit, -unit});
    default: return std::ldexp(double(random.bits() >> 11), int(random.below(16)) - 60);
  }
}

}  // namespace

nir_const_value draw(Random& random, Values values, bool as_float, unsigned bit_size) {
  const bool tame = values == Values::tame;
  if (!as_float || bit_size < 16) {
    const uint64_t bits = tame ? random.below(8) : edge_integer(random, bit_size);
    return nir_const_value_for_raw_uint(bits & u_uintN_max(bit_size), bit_size);
  }
  const double magnitude = tame ? random.below(12) / 4.0 : edge_magnitude(random, bit_size);
  return nir_const_value_for_float(random.one_in(2) ? magnitude : -magnitude, bit_size);
}

}  // namespace trefoil::test
