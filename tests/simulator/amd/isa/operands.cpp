#include "simulator/amd/isa/operands.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "simulator/amd/fault.h"

namespace trefoil::simulator {
namespace {

using Kind = Operand::Kind;

template <typename Value>
using Bits = std::conditional_t<bit_size<Value> == 64, uint64_t, uint32_t>;

template <typename Value>
constexpr Bits<Value> sign_bit = Bits<Value>{1} << (bit_size<Value> - 1);

template <typename Value>
Value from_bits(Bits<Value> bits) {
  if constexpr (std::is_same_v<Value, Half>) {
    return half_to_double(bits);
  } else if constexpr (is_real<Value>) {
    return std::bit_cast<Value>(bits);
  } else {
    return Value(bits);
  }
}

template <typename Value>
Bits<Value> to_bits(Value value) {
  if constexpr (std::is_same_v<Value, Half>) {
    return round_to_half(value);
  } else if constexpr (is_real<Value>) {
    return std::bit_cast<Bits<Value>>(value);
  } else {
    return std::make_unsigned_t<Value>(value);
  }
}

// The mode has two bits for floats and two for both other sizes. Each lets denormals in or out.
template <typename Real>
bool keeps_denormals(const Wave& wave, Use use) {
  return field(wave.denormal_mode, (bit_size<Real> == 32 ? 0 : 2) + (use == Use::write), 1);
}

template <typename Real>
Bits<Real> flushed(Bits<Real> bits) {
  constexpr unsigned fraction = bit_size<Real> == 16 ? 10 : bit_size<Real> == 32 ? 23 : 52;
  return (bits & (sign_bit<Real> - 1)) >> fraction ? bits : bits & sign_bit<Real>;
}

template <typename Value>
Bits<Value> scalar_bits(const Wave& wave, const Operand& operand) {
  constexpr bool wide = bit_size<Value> == 64;
  switch (operand.kind) {
    case Kind::none: return 0;
    case Kind::scalar:
      return join_words(wave.scalars[operand.index],
                        operand.count > 1 ? wave.scalars[operand.index + 1] : 0);
    case Kind::integer: return operand.integer;
    case Kind::real:
      if (std::is_same_v<Value, Half>) return round_to_half(operand.real);
      return wide ? to_bits(operand.real) : to_bits(float(operand.real));
    case Kind::literal:
      if (wide && is_real<Value>) return uint64_t(operand.integer) << 32;
      return std::is_signed_v<Value> ? sign_extend(operand.integer, 32) : operand.integer;
    case Kind::vector: break;
  }
  throw Fault("a scalar operand was expected");
}

template <typename Value>
Lanes<Bits<Value>> modified_bits(const Wave& wave, const Operand& operand) {
  Lanes<Bits<Value>> bits;
  if (operand.kind != Kind::vector) {
    bits.fill(scalar_bits<Value>(wave, operand));
  } else if constexpr (bit_size<Value> == 64) {
    std::ranges::transform(wave.vectors[operand.index], wave.vectors[operand.index + 1],
                           bits.begin(), join_words);
  } else {
    bits = wave.vectors[operand.index];
  }
  if (operand.width < 32) {
    const unsigned above = 32 - operand.first_bit - operand.width, unused = 32 - operand.width;
    const bool extends_sign = operand.extends_sign;
    for (auto& lane : bits) {
      const uint32_t high = uint32_t(lane) << above;
      lane = extends_sign ? Bits<Value>(int32_t(high) >> unused) : high >> unused;
    }
  }
  if (operand.absolute || operand.negated) {
    const Bits<Value> cleared = operand.absolute ? sign_bit<Value> : 0;
    const Bits<Value> flipped = operand.negated ? sign_bit<Value> : 0;
    for (auto& lane : bits) lane = (lane & ~cleared) ^ flipped;
  }
  return bits;
}

void write_words(Wave& wave, const Operand& to, const Lanes<uint32_t>& words, unsigned size) {
  Lanes<uint32_t>& destination = wave.vectors[to.index];
  const unsigned width = to.clears_rest ? to.width : std::min(to.width, size);
  if (width == 32 && wave.active == low_bits(wave.size)) {
    destination = words;
    return;
  }
  const uint32_t kept = to.clears_rest ? 0 : ~(low_bits(width) << to.first_bit);
  const unsigned unused = 32 - width, first_bit = to.first_bit;
  const bool extends_sign = to.extends_sign;
  for (unsigned first = 0; first < wave.size; first += 32) {
    const uint32_t active = wave.active >> first;
    for (unsigned lane = 0; lane < 32; ++lane) {
      const uint32_t high = words[first + lane] << unused, old = destination[first + lane];
      const uint32_t part = extends_sign ? uint32_t(int32_t(high) >> unused) : high >> unused;
      destination[first + lane] = active >> lane & 1 ? (old & kept) | part << first_bit : old;
    }
  }
}

template <typename Real>
Real scale_and_clamp(Real value, const Instruction& instruction, bool keeps_denormals) {
  // The hardware ignores the scale while it keeps denormals, and it loses the sign of a zero.
  if (instruction.output_scale != 1 && !keeps_denormals) {
    value = value * instruction.output_scale + 0.0;
  }
  if (instruction.clamp) value = value > 0 ? std::min<double>(value, 1) : 0;
  return value;
}

}  // namespace

double half_to_double(uint16_t bits) {
  static const auto& values = *[] {
    auto* all = new std::array<float, 1 << 16>;
    for (size_t index = 0; index < all->size(); ++index)
      (*all)[index] = std::bit_cast<_Float16>(uint16_t(index));
    return all;
  }();
  return values[bits];
}

// Processors convert only floats. One that is made odd where it is inexact rounds as the double
// would.
uint16_t round_to_half(double value) {
  const float nearest = value;
  const uint32_t truncated =
      std::bit_cast<uint32_t>(nearest) - (std::abs(nearest) > std::abs(value));
  const uint32_t odd = truncated | (std::abs(nearest - value) > 0);
  return std::bit_cast<uint16_t>(_Float16(std::bit_cast<float>(odd)));
}

uint16_t truncate_to_half(double value) {
  const uint16_t nearest = round_to_half(value);
  return nearest - (std::abs(half_to_double(nearest)) > std::abs(value));
}

template <typename Value>
Value read_scalar(const Wave& wave, const Operand& operand) {
  return from_bits<Value>(scalar_bits<Value>(wave, operand));
}

void write_scalar(Wave& wave, const Operand& operand, uint64_t value) {
  if (operand.kind == Kind::none) return;
  wave.scalars[operand.index] = value;
  if (operand.count > 1) wave.scalars[operand.index + 1] = value >> 32;
}

template <typename Value>
Lanes<Value> read_lanes(const Wave& wave, const Operand& operand) {
  auto bits = modified_bits<Value>(wave, operand);
  if constexpr (is_real<Value>) {
    if (!keeps_denormals<Value>(wave, Use::read)) {
      for (auto& lane : bits) lane = flushed<Value>(lane);
    }
  }
  Lanes<Value> values;
  for (size_t lane = 0; lane < values.size(); ++lane) values[lane] = from_bits<Value>(bits[lane]);
  return values;
}

template <typename Real>
Lanes<uint64_t> read_bits(const Wave& wave, const Operand& operand) {
  Lanes<uint64_t> bits;
  std::ranges::transform(modified_bits<Real>(wave, operand), bits.begin(),
                         [](uint64_t lane) { return lane & low_bits(bit_size<Real>); });
  return bits;
}

template <typename Value>
void write_lanes(Wave& wave, const Instruction& instruction, const Lanes<Value>& values) {
  Lanes<Bits<Value>> bits{};
  const size_t lanes = std::is_same_v<Value, Half> ? wave.size : bits.size();
  for (size_t lane = 0; lane < lanes; ++lane) bits[lane] = to_bits(values[lane]);
  if constexpr (is_real<Value>) {
    const bool keeps = keeps_denormals<Value>(wave, Use::write);
    if (instruction.clamp || instruction.output_scale != 1) {
      for (auto& lane : bits) {
        lane = to_bits(scale_and_clamp(from_bits<Value>(lane), instruction, keeps));
      }
    }
    if (!keeps) {
      for (auto& lane : bits) lane = flushed<Value>(lane);
    }
  }
  if constexpr (bit_size<Value> == 64) {
    for (const unsigned half : {0, 1}) {
      Lanes<uint32_t> words;
      std::ranges::transform(bits, words.begin(), [=](uint64_t lane) { return lane >> 32 * half; });
      write_words(wave, {Kind::vector, instruction[0].index + half}, words, 32);
    }
  } else {
    write_words(wave, instruction[0], bits, bit_size<Value>);
  }
}

#define INSTANTIATE(Value)                                       \
  template Value read_scalar(const Wave&, const Operand&);       \
  template Lanes<Value> read_lanes(const Wave&, const Operand&); \
  template void write_lanes(Wave&, const Instruction&, const Lanes<Value>&)
INSTANTIATE(uint16_t);
INSTANTIATE(int16_t);
INSTANTIATE(uint32_t);
INSTANTIATE(int32_t);
INSTANTIATE(uint64_t);
INSTANTIATE(int64_t);
INSTANTIATE(Half);
INSTANTIATE(float);
INSTANTIATE(double);
#undef INSTANTIATE

template Lanes<uint64_t> read_bits<Half>(const Wave&, const Operand&);
template Lanes<uint64_t> read_bits<float>(const Wave&, const Operand&);
template Lanes<uint64_t> read_bits<double>(const Wave&, const Operand&);

}  // namespace trefoil::simulator
