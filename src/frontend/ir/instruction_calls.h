#pragma once

// A way round the translator, whose versions know different extensions: a function whose symbol
// names an instruction goes through it as an import, and its calls then become that instruction.

#include <optional>
#include <string>

#include "spirv/editable_module.h"

namespace trefoil::compiler {

// The call's arguments follow these operands.
struct InstructionCall {
  SpvOp opcode;
  std::optional<SpvScope> scope;
  std::optional<SpvGroupOperation> operation;
};

// Functions of different types need different numbers.
std::string symbol_for(const InstructionCall& call, unsigned number);

void replace_instruction_calls(spirv::EditableModule& module);

}  // namespace trefoil::compiler
