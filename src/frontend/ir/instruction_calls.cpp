#include "frontend/ir/instruction_calls.h"

#include <map>
#include <sstream>
#include <unordered_set>

#include "spirv/grammar.h"
#include "util/concat.h"

namespace trefoil::compiler {
namespace {

using spirv::EditableInstruction;
using spirv::Id;

constexpr std::string_view symbol_start = "trefoil instruction ";
constexpr int absent = -1;

// The instruction up to the call's arguments, with zeros for its type and its result.
EditableInstruction start_of(spirv::EditableModule& module, const std::string& symbol) {
  uint16_t opcode = 0;
  int scope = absent;
  int operation = absent;
  std::istringstream(symbol.substr(symbol_start.size())) >> opcode >> scope >> operation;
  const bool has_result =
      opcode != SpvOpSubgroupBlockWriteINTEL && opcode != SpvOpSubgroupImageBlockWriteINTEL;
  EditableInstruction start =
      has_result ? EditableInstruction::make_value(static_cast<SpvOp>(opcode), 0, 0)
                 : EditableInstruction::make(static_cast<SpvOp>(opcode));
  if (scope != absent) {
    const Id type = module.require_type(SpvOpTypeInt, {32, 0});
    module.globals.push_back(EditableInstruction::make_value(SpvOpConstant, type, module.bound++));
    module.globals.back().words.push_back(scope);
    start.append_id(module.globals.back().result());
  }
  if (operation != absent) start.words.push_back(operation);
  return start;
}

// The instruction's own requirement comes after those of its operands. Of the atomics only those of
// halves come here, and theirs is its first capability.
void declare_use(spirv::EditableModule& module, const EditableInstruction& instruction) {
  spirv::Dissector dissector;
  const spirv::Anatomy& anatomy = dissector.dissect(instruction.view());
  if (anatomy.requirements.empty()) return;
  const uint32_t capability = anatomy.requirements.back().capabilities.front();
  module.require_capability(static_cast<SpvCapability>(capability));
}

}  // namespace

std::string symbol_for(const InstructionCall& call, unsigned number) {
  return concat(symbol_start, static_cast<int>(call.opcode), ' ',
                call.scope ? static_cast<int>(*call.scope) : absent, ' ',
                call.operation ? static_cast<int>(*call.operation) : absent, ' ', number);
}

void replace_instruction_calls(spirv::EditableModule& module) {
  std::map<Id, EditableInstruction> starts;
  for (const EditableInstruction& decoration : module.decorations) {
    if (decoration.is_decoration(SpvDecorationLinkageAttributes) &&
        decoration.view().text(3).starts_with(symbol_start)) {
      starts[decoration[1]] = start_of(module, decoration.view().text(3));
    }
  }
  if (starts.empty()) return;

  std::unordered_set<Id> gone;
  for (spirv::Section& function : module.functions) {
    for (EditableInstruction& call : function) {
      if (starts.contains(function.front().result())) gone.insert(call.result());
      if (call.opcode() != SpvOpFunctionCall || !starts.contains(call[3])) continue;
      EditableInstruction instruction = starts[call[3]];
      if (instruction.result_index != 0) {
        instruction.words[1] = call[1];
        instruction.words[2] = call[2];
      } else {
        gone.insert(call.result());
      }
      const auto arguments = call.view().from(4);
      for (const Id argument : arguments) instruction.append_id(argument);
      declare_use(module, instruction);
      call = std::move(instruction);
    }
  }
  module.declare_extensions();
  std::erase_if(module.functions, [&](auto& function) { return gone.contains(function[0][2]); });
  for (spirv::Section* annotations : {&module.names, &module.decorations}) {
    std::erase_if(*annotations, [&](auto& annotation) { return gone.contains(annotation[1]); });
  }
}

}  // namespace trefoil::compiler
