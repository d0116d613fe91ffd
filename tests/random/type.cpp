#include "random/type.h"

#include <algorithm>
#include <bit>
#include <cfloat>
#include <cmath>

namespace trefoil::random {

std::string Type::name() const {
  if (is_float) return bits == 32 ? "float" : "double";
  const std::string base = bits == 8 ? "char" : bits == 16 ? "short" : bits == 32 ? "int" : "long";
  return is_signed ? base : "u" + base;
}

Value Type::wrap(Value value) const {
  const int spare = 64 - bits;
  return is_signed ? static_cast<int64_t>(value << spare) >> spare : value << spare >> spare;
}

Value Type::saturate(Wide value) const {
  const Wide limit = Wide{1} << (bits - is_signed);
  return static_cast<Value>(std::clamp<Wide>(value, is_signed ? -limit : 0, limit - 1));
}

Wide Type::widen(Value value) const {
  return is_signed ? Wide{static_cast<int64_t>(value)} : Wide{value};
}

double Type::number(Value value) const {
  if (bits == 64) return std::bit_cast<double>(value);
  return std::bit_cast<float>(static_cast<uint32_t>(value));
}

// A double has over twice a float's digits, so rounding a sum, product, quotient or root first to
// one and then to the other does no harm.
Value Type::round(double number) const {
  if (bits == 64) return std::bit_cast<Value>(number);
  if (flushes && number != 0 && std::fabs(number) < FLT_MIN) throw Undefined();
  return std::bit_cast<uint32_t>(static_cast<float>(number));
}

bool Type::is_nan(Value value) const { return is_float && std::isnan(number(value)); }

Value Type::checked(Value value) const {
  if (!is_float) return value;
  const Value quiet = Value{1} << (bits == 32 ? 22 : 51);
  if (is_nan(value) && !(value & quiet)) throw Undefined();
  return round(number(value));
}

}  // namespace trefoil::random
