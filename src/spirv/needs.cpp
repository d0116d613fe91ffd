#include "spirv/needs.h"

#include <vector>

namespace trefoil::spirv {

bool annotates(SpvOp opcode) {
  return opcode == SpvOpDecorate || opcode == SpvOpDecorateId || opcode == SpvOpDecorateString ||
         opcode == SpvOpMemberDecorate || opcode == SpvOpMemberDecorateString ||
         opcode == SpvOpExecutionMode || opcode == SpvOpExecutionModeId;
}

bool is_type(Instruction instruction) {
  const SpvOp opcode = instruction.opcode();
  return instruction.result() != 0 && instruction.result_type() == 0 && opcode != SpvOpLabel &&
         opcode != SpvOpString && opcode != SpvOpExtInstImport && opcode != SpvOpDecorationGroup;
}

Id guessed_result(Instruction global, const std::unordered_set<Id>& types) {
  if (global.size() < 2) return 0;
  return global.size() > 2 && types.contains(global[1]) ? global[2] : global[1];
}

std::unordered_map<Id, UnmetNeed> unmet_needs(Words module, const FindNeed& find_need) {
  std::unordered_map<Id, UnmetNeed> needs;
  std::unordered_map<Id, std::vector<Id>> users;
  std::unordered_set<Id> types;
  std::vector<Id> pending;
  const std::vector<Instruction> instructions = instructions_of(module);
  Dissector dissector(instructions);
  Id function = 0;
  for (const Instruction instruction : instructions) {
    const Anatomy& anatomy = dissector.dissect(instruction);
    const SpvOp opcode = instruction.opcode();
    if (opcode == SpvOpFunction) function = instruction[2];
    Id owner = function != 0 ? function : annotates(opcode) ? instruction[1] : instruction.result();
    if (owner == 0 && !is_known_opcode(opcode)) {
      owner = guessed_result(instruction, types);
      if (instruction.size() > 1 && owner == instruction[1]) types.insert(owner);
    } else if (is_type(instruction)) {
      types.insert(owner);
    }
    if (owner == 0) continue;

    if (std::string what = find_need(instruction, anatomy); !what.empty()) {
      if (needs.try_emplace(owner, UnmetNeed{std::move(what), true}).second) {
        pending.push_back(owner);
      }
    }
    const auto note_use = [&](Id used) {
      std::vector<Id>& list = users[used];
      if (list.empty() || list.back() != owner) list.push_back(owner);
    };
    for (const uint32_t index : anatomy.uses) note_use(instruction[index]);
    // The need may be that of a decoration of this value.
    if (anatomy.result != 0 && needs.contains(instruction[anatomy.result])) {
      note_use(instruction[anatomy.result]);
    }
  }
  for (size_t next = 0; next < pending.size(); ++next) {
    const std::string what = needs[pending[next]].what;
    for (const Id user : users[pending[next]]) {
      if (needs.try_emplace(user, UnmetNeed{what}).second) pending.push_back(user);
    }
  }
  return needs;
}

}  // namespace trefoil::spirv
