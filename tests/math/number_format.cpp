#include "math/number_format.h"

#include <CL/cl_half.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numbers>

namespace trefoil::test {
namespace {

template <typename T>
void store(std::byte* place, T value) {
  std::memcpy(place, &value, sizeof value);
}

template <typename T>
T load(const std::byte* place) {
  T value;
  std::memcpy(&value, place, sizeof value);
  return value;
}

Real last_place(const NumberFormat& format, Real value) {
  const int exponent = std::ilogb(std::max(std::abs(value), format.smallest_normal()));
  return std::ldexp(1.0L, exponent + 1 - format.precision);
}

}  // namespace

Real NumberFormat::smallest_normal() const { return std::ldexp(1.0L, 1 - highest_exponent); }

Real NumberFormat::largest() const {
  return std::ldexp(2 - last_place(*this, 1), highest_exponent);
}

Real NumberFormat::round(Real value) const {
  if (!std::isfinite(value)) return value;
  const Real unit = last_place(*this, value);
  const Real rounded = std::rint(value / unit) * unit;
  return std::abs(rounded) > largest() ? std::copysign(HUGE_VALL, value) : rounded;
}

Real NumberFormat::error(Real value, Real exact) const {
  if (std::isnan(value) || std::isnan(exact)) {
    return std::isnan(value) && std::isnan(exact) ? 0 : HUGE_VALL;
  }
  if (exact == 0 || std::isinf(exact)) {
    return value == exact && std::signbit(value) == std::signbit(exact) ? 0 : HUGE_VALL;
  }
  // Everything that overflows counts as the first number that is too large.
  const Real overflow = std::ldexp(2.0L, highest_exponent);
  const Real difference =
      std::clamp(value, -overflow, overflow) - std::clamp(exact, -overflow, overflow);
  return std::abs(difference) / last_place(*this, std::min(std::abs(exact), largest()));
}

std::vector<std::byte> NumberFormat::encode(const std::vector<Real>& values) const {
  std::vector<std::byte> bytes(values.size() * size);
  for (size_t i = 0; i < values.size(); ++i) {
    const auto value = static_cast<double>(values[i]);
    if (size == 2) store(&bytes[i * size], cl_half_from_double(value, CL_HALF_RTE));
    if (size == 4) store(&bytes[i * size], static_cast<float>(value));
    if (size == 8) store(&bytes[i * size], value);
  }
  return bytes;
}

std::vector<Real> NumberFormat::decode(const std::vector<std::byte>& bytes) const {
  std::vector<Real> values;
  for (size_t i = 0; i < bytes.size(); i += size) {
    if (size == 2) values.push_back(cl_half_to_float(load<cl_half>(&bytes[i])));
    if (size == 4) values.push_back(load<float>(&bytes[i]));
    if (size == 8) values.push_back(load<double>(&bytes[i]));
  }
  return values;
}

std::vector<Real> NumberFormat::special_values() const {
  const Real epsilon = last_place(*this, 1);
  const Real overflow = std::log(largest());
  std::vector<Real> values{NAN};
  for (const Real value : {0.0L,
                           last_place(*this, 0),
                           smallest_normal(),
                           epsilon,
                           0.5L - epsilon / 4,
                           0.5L,
                           1 - epsilon / 2,
                           1.0L,
                           1 + epsilon,
                           1.5L,
                           2.0L,
                           2.5L,
                           3.0L,
                           overflow,
                           overflow + 0.6L,
                           1 / epsilon - 0.5L,
                           1 / epsilon + 1,
                           2 / epsilon,
                           largest(),
                           HUGE_VALL}) {
    values.insert(values.end(), {round(value), -round(value)});
  }
  return values;
}

Real NumberFormat::random_value(std::mt19937_64& random) const {
  const auto between = [&](int low, int high) {
    return low + static_cast<int>(random() % (high - low + 1));
  };
  const Real mantissa =
      (1 + std::ldexp(static_cast<Real>(random()), -64)) * (between(0, 1) * 2 - 1);
  const Real nudge = 1 + std::ldexp(mantissa, -between(2, precision + 2));
  switch (between(0, 7)) {
    case 0:
    case 1:
      return round(std::ldexp(mantissa, between(-highest_exponent - precision, highest_exponent)));
    case 2: return round(between(-4, 4) * nudge / 2);
    case 3: return round(between(1, 1 << between(0, 30)) * std::numbers::pi_v<Real> / 2);
    case 4: return round(std::ldexp(mantissa, between(0, precision / 5 + 1)));
    default: return round(std::ldexp(mantissa, between(-4, 2)));
  }
}

}  // namespace trefoil::test
