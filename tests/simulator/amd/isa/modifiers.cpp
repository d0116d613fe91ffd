#include "simulator/amd/isa/modifiers.h"

#include <algorithm>

#include "simulator/amd/fault.h"

namespace trefoil::simulator {
namespace {

// SDWA's choice of "BYTE_n", "WORD_n" or "DWORD".
void select_part(Operand& operand, const std::string& part) {
  if (part == "DWORD") return;
  operand.width = part.starts_with("BYTE") ? 8 : 16;
  operand.first_bit = operand.width * (part.back() - '0');
}

// The lane of its row of 16 from which a lane reads. It may lie outside.
std::function<int(int)> pattern_of(const std::string& name, const std::string& value) {
  if (name == "row_mirror") return [](int lane) { return 15 - lane; };
  if (name == "row_half_mirror") return [](int lane) { return lane ^ 7; };
  if (name == "quad_perm" || name == "dpp8") {
    return [from = parse_integers(value)](int lane) {
      const int place = lane % int(from.size());
      return lane - place + int(from[place]);
    };
  }
  if (!name.starts_with("row_") || name == "row_mask") return nullptr;
  const int amount = parse_integer(value);
  if (name == "row_shl") return [=](int lane) { return lane + amount; };
  if (name == "row_shr") return [=](int lane) { return lane - amount; };
  if (name == "row_ror") return [=](int lane) { return (lane - amount) & 15; };
  if (name == "row_xmask") return [=](int lane) { return lane ^ amount; };
  if (name == "row_share") return [=](int) { return amount; };
  return nullptr;
}

void permute_source(Instruction& instruction, Operand& source, const Assembly& assembly,
                    const std::function<int(int)>& pattern) {
  const auto& modifiers = assembly.modifiers;
  const auto mask = [&](const char* name) {
    return modifiers.contains(name) ? parse_integer(modifiers.at(name)) : 15;
  };
  Permutation permutation{source,
                          {},
                          0,
                          modifiers.contains("fi"),
                          modifiers.contains("bound_ctrl") || modifiers.contains("dpp8")};
  for (int lane = 0; lane < 64; ++lane) {
    const int from = pattern(lane % 16);
    permutation.from[lane] = from >= 0 && from < 16 ? lane / 16 * 16 + from : -1;
    permutation.written_lanes |=
        (field(mask("row_mask"), lane / 16, 1) & field(mask("bank_mask"), lane % 16 / 4, 1))
        << lane;
  }
  instruction.permutation = permutation;
  source.index = permuted_vector;
}

bool set_flag(Instruction& instruction, const std::string& name) {
  constexpr std::pair<std::string_view, bool Instruction::*> flags[] = {
      {"clamp", &Instruction::clamp},
      {"glc", &Instruction::glc},
      {"dlc", &Instruction::dlc},
      {"idxen", &Instruction::indexed},
      {"offen", &Instruction::offset_in_vector},
      {"unorm", &Instruction::unnormalized},
      {"d16", &Instruction::narrow_data},
      {"a16", &Instruction::narrow_coordinates},
  };
  const auto* flag = std::ranges::find(flags, name, [](const auto& entry) { return entry.first; });
  if (flag == std::end(flags)) return false;
  instruction.*flag->second = true;
  return true;
}

// Hints, and those that are read with another one or from the instruction's bits.
bool needs_nothing(const std::string& name) {
  constexpr std::string_view names[] = {"slc",       "row_mask", "bank_mask", "bound_ctrl",
                                        "fi",        "offset0",  "offset1",   "op_sel",
                                        "op_sel_hi", "neg_lo",   "neg_hi"};
  return name.starts_with("hwreg(") || std::ranges::find(names, name) != std::end(names);
}

}  // namespace

size_t first_source(const Assembly& assembly) {
  const std::string& opcode = assembly.opcode;
  return opcode.find("_co_") != std::string::npos || opcode == "v_mad_u64_u32" ||
                 opcode == "v_mad_i64_i32"
             ? 2
             : 1;
}

void apply_modifiers(Instruction& instruction, const Assembly& assembly) {
  const auto source = [&](size_t which) -> Operand& {
    return instruction.operands.at(first_source(assembly) + which);
  };
  for (const auto& [name, value] : assembly.modifiers) {
    if (set_flag(instruction, name) || needs_nothing(name)) continue;
    if (name == "offset") {
      if (!assembly.opcode.starts_with("ds_")) instruction.offset = parse_integer(value);
    } else if (name == "mul" || name == "div") {
      instruction.output_scale = name == "mul" ? double(parse_integer(value)) : 0.5;
    } else if (name == "dmask") {
      instruction.component_mask = parse_integer(value);
    } else if (name == "dim") {
      instruction.dimension = value.substr(std::string_view("SQ_RSRC_IMG_").size());
    } else if (name == "src0_sel" || name == "src1_sel") {
      select_part(source(name[3] - '0'), value);
    } else if (name == "dst_sel") {
      select_part(instruction.operands.at(0), value);
    } else if (name == "dst_unused") {
      instruction.operands.at(0).clears_rest = value != "UNUSED_PRESERVE";
      instruction.operands.at(0).extends_sign = value == "UNUSED_SEXT";
    } else if (const auto pattern = pattern_of(name, value)) {
      permute_source(instruction, source(0), assembly, pattern);
    } else {
      throw Fault("'", name, "' is not simulated");
    }
  }
}

}  // namespace trefoil::simulator
