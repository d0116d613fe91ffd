#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "simulator/amd/machine/wave.h"

namespace trefoil::simulator {

struct Operand {
  // `none` reads as zero. `integer` and `real` are the inline constants, which take the size of
  // what reads them, and a `literal` has 32 bits.
  enum class Kind : uint8_t { none, scalar, vector, integer, real, literal };

  Kind kind = Kind::none;
  unsigned index = 0;
  unsigned count = 1;  // Of registers.
  int64_t integer = 0;
  double real = 0;

  // The part of the register that is read or written.
  unsigned first_bit = 0;
  unsigned width = 32;
  bool extends_sign = false;
  bool clears_rest = false;  // Of a destination.
  bool absolute = false;
  bool negated = false;
};

// How an instruction takes its first source from other lanes (DPP).
struct Permutation {
  Operand source;
  Lanes<int8_t> from;  // Negative where there is no such lane.
  uint64_t written_lanes = ~uint64_t{0};
  bool reads_inactive = false;
  bool missing_is_zero = false;  // Otherwise that lane is not written.
};

struct Instruction;

struct Operation {
  std::function<void(Wave&, const Instruction&)> run;
  unsigned narrow_operands = 0;  // A bit for each that has 16 bits.
  bool takes_clamp = false;
};

struct Instruction {
  // All operands in the assembler's order, so destinations come first.
  const Operand& operator[](size_t position) const { return operands.at(position); }

  std::string text;
  std::array<uint32_t, 5> words{};
  unsigned size = 0;  // In bytes.
  const Operation* operation = nullptr;
  std::vector<Operand> operands;
  unsigned vectors_needed = 0;

  bool clamp = false;
  double output_scale = 1;
  std::optional<Permutation> permutation;

  // It runs at the same time, on the old value of this one's destination: the second half of a
  // dual-issue or a packed instruction.
  std::unique_ptr<Instruction> twin;

  int32_t offset = 0;
  bool glc = false, dlc = false;
  bool indexed = false, offset_in_vector = false;

  unsigned component_mask = 0;
  std::string dimension;
  bool unnormalized = false, narrow_data = false, narrow_coordinates = false;
  std::vector<unsigned> scattered_coordinates;  // Their registers, if those are not in a row.
};

// Runs it. `wave.next` is already past it.
void execute(Wave& wave, const Instruction& instruction);

}  // namespace trefoil::simulator
