#pragma once

// Reading and writing operands, with all their modifiers.

#include <cstdint>
#include <type_traits>

#include "simulator/amd/isa/instruction.h"

namespace trefoil::simulator {

// A sum or a product of halves is exact in a double, so it is rounded only when it is stored.
struct Half {
  Half() = default;
  Half(double exact) : value(exact) {}
  operator double() const { return value; }

  double value;
};

double half_to_double(uint16_t bits);
uint16_t round_to_half(double value);
uint16_t truncate_to_half(double value);

template <typename Value>
constexpr bool is_real = std::is_floating_point_v<Value> || std::is_same_v<Value, Half>;

template <typename Value>
constexpr unsigned bit_size = std::is_same_v<Value, Half> ? 16 : 8 * sizeof(Value);

// Of an operand that is no vector, and with no modifiers.
template <typename Value>
Value read_scalar(const Wave& wave, const Operand& operand);
// As many words as the operand has.
void write_scalar(Wave& wave, const Operand& operand, uint64_t value);

// All lanes, active or not. Denormals are flushed if the wave's mode says so.
template <typename Value>
Lanes<Value> read_lanes(const Wave& wave, const Operand& operand);
// The bits of a real number, which no mode changes.
template <typename Real>
Lanes<uint64_t> read_bits(const Wave& wave, const Operand& operand);
// The active lanes of the first operand.
template <typename Value>
void write_lanes(Wave& wave, const Instruction& instruction, const Lanes<Value>& values);

}  // namespace trefoil::simulator
