#pragma once

// What the compiler process tells the driver about a function or a variable, in the text of a
// UserSemantic decoration, which every tool lets through. Released binaries hold these.

#include <optional>
#include <string>
#include <string_view>

#include "spirv/instruction.h"

namespace trefoil::spirv {

// Of a function whose body is gone. What it needed follows.
inline constexpr std::string_view needs_note = "trefoil.needs:";
// Of a variable. The digit of its SpvHostAccessQualifier follows, and then its name on the host.
inline constexpr std::string_view host_note = "trefoil.host:";

// What follows `start`, if the instruction is such a note.
inline std::optional<std::string> read_note(Instruction instruction, std::string_view start) {
  if (instruction.opcode() != SpvOpDecorate || instruction[2] != SpvDecorationUserSemantic ||
      !instruction.text(3).starts_with(start)) {
    return std::nullopt;
  }
  return instruction.text(3).substr(start.size());
}

}  // namespace trefoil::spirv
