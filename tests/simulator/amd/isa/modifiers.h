#pragma once

#include "simulator/amd/isa/assembly.h"

namespace trefoil::simulator {

// Its place among the operands of a vector ALU instruction.
size_t first_source(const Assembly& assembly);

// Gives an instruction, which has its operands, the meaning of what follows them in its text.
void apply_modifiers(Instruction& instruction, const Assembly& assembly);

}  // namespace trefoil::simulator
