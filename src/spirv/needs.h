#pragma once

// Finds the parts of a module that a device cannot have, so that the rest can run.

#include <functional>
#include <string>
#include <unordered_map>

#include "spirv/grammar.h"

namespace trefoil::spirv {

// Names what an instruction needs and cannot have. Empty if there is nothing.
using FindNeed = std::function<std::string(Instruction, const Anatomy&)>;

struct UnmetNeed {
  std::string what;
  bool is_own = false;  // It does not come from an operand or a function that is called.
};

// By type, constant, variable and function. A decoration or an execution mode counts for its
// target. Throws BadInput.
std::unordered_map<Id, UnmetNeed> unmet_needs(Words module, const FindNeed& find_need);

// The id that an instruction of unknown opcode defines, if it stands before the functions.
Id guessed_result(Instruction global, const std::unordered_set<Id>& types);

// Whether it is a decoration or an execution mode, whose first operand is its target.
bool annotates(SpvOp opcode);
bool is_type(Instruction instruction);

}  // namespace trefoil::spirv
