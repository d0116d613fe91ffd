#pragma once

// What the words of an instruction mean, by the grammar that comes with Mesa. That of the system's
// SPIRV-Tools may be years older than the compilers whose modules we get.

#include <cstdint>
#include <string>
#include <unordered_set>
#include <vector>

#include "spirv/instruction.h"

namespace trefoil::spirv {

// A part of an instruction that any one of some capabilities allows.
struct Requirement {
  Words capabilities;
  // Where the part is one bit of a mask: the mask's word, the bit, and the words of its parameters.
  size_t mask = 0;
  uint32_t bit = 0;
  size_t first_parameter = 0;
  size_t parameters = 0;
};

struct Anatomy {
  bool is_known = true;  // If not, the rest covers only the words before what the grammar lacks.
  size_t result = 0;     // The index of that word, or zero.
  std::vector<uint32_t> uses;  // The indices of the other words that are ids.
  std::vector<Requirement> requirements;
};

class Dissector {
 public:
  // Only for a switch does it need the module.
  explicit Dissector(std::span<const Instruction> module = {});

  // An extended instruction counts as one of OpenCL.std. The
  // answer lasts until the next call. Throws BadInput.
  const Anatomy& dissect(Instruction instruction);

 private:
  void require_for_sizes(Instruction instruction);

  Anatomy anatomy_;
  std::unordered_set<Id> long_integers_;  // The types of 64 bits, and their values.
};

bool is_known_opcode(SpvOp opcode);
bool is_known_capability(uint32_t capability);
// Those that bring the capability.
std::vector<std::string_view> extensions_of(uint32_t capability);
// "the SPIR-V capability Float64", with its number where it has no known name.
std::string capability_name(uint32_t capability);

}  // namespace trefoil::spirv
