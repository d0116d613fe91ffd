#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "simulator/amd/isa/instruction.h"

namespace trefoil::simulator {

// One instruction as LLVM prints it, taken apart.
struct Assembly {
  explicit Assembly(std::string_view text);

  std::string opcode;  // Without the name of its encoding.
  std::vector<Operand> operands;
  std::vector<unsigned> scattered_vectors;       // From an operand such as [v4, v1].
  std::map<std::string, std::string> modifiers;  // "offset:16" or "glc".
};

// In decimal, or after "0x".
int64_t parse_integer(std::string_view text);
// Such as "[1,0,3,2]".
std::vector<int64_t> parse_integers(std::string_view text);

}  // namespace trefoil::simulator
