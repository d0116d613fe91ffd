#include "spirv/editable_module.h"

#include <algorithm>
#include <spirv-tools/libspirv.hpp>

#include "spirv/writer.h"
#include "util/bad_input.h"
#include "util/concat.h"

namespace trefoil::spirv {
namespace {

// The specification's universal limit. Tables by id are sized by the bound.
constexpr uint32_t largest_bound = 0x3fffff;
// The tool number that Khronos registered for the LLVM translator, whose habits Mesa knows.
constexpr uint32_t generator = 6U << 16 | 14;

EditableInstruction copy_of(const spv_parsed_instruction_t& parsed) {
  EditableInstruction instruction;
  instruction.words.assign(parsed.words, parsed.words + parsed.num_words);
  instruction.words[0] = parsed.opcode;
  for (const spv_parsed_operand_t& operand : std::span(parsed.operands, parsed.num_operands)) {
    switch (operand.type) {
      case SPV_OPERAND_TYPE_RESULT_ID: instruction.result_index = operand.offset; break;
      case SPV_OPERAND_TYPE_ID:
      case SPV_OPERAND_TYPE_TYPE_ID:
      case SPV_OPERAND_TYPE_SCOPE_ID:
      case SPV_OPERAND_TYPE_MEMORY_SEMANTICS_ID: instruction.uses.push_back(operand.offset); break;
      default: break;
    }
  }
  return instruction;
}

Section* section_for(EditableModule& module, SpvOp opcode) {
  if (opcode == SpvOpFunction) return &module.functions.emplace_back();
  if (!module.functions.empty()) return &module.functions.back();
  switch (opcode) {
    case SpvOpCapability: return &module.capabilities;
    case SpvOpExtension: return &module.extensions;
    case SpvOpExtInstImport: return &module.instruction_sets;
    case SpvOpMemoryModel: return &module.memory_model;
    case SpvOpEntryPoint: return &module.entry_points;
    case SpvOpExecutionMode:
    case SpvOpExecutionModeId: return &module.execution_modes;
    case SpvOpString: return &module.strings;
    case SpvOpName: return &module.names;
    case SpvOpDecorate:
    case SpvOpDecorateId:
    case SpvOpDecorateString:
    case SpvOpMemberDecorate:
    case SpvOpMemberDecorateString: return &module.decorations;
    case SpvOpNop:
    case SpvOpSource:
    case SpvOpSourceContinued:
    case SpvOpSourceExtension:
    case SpvOpMemberName:
    case SpvOpModuleProcessed: return nullptr;
    default: return &module.globals;
  }
}

}  // namespace

EditableInstruction EditableInstruction::make(SpvOp opcode,
                                              std::initializer_list<uint32_t> literals) {
  EditableInstruction instruction;
  instruction.words.push_back(opcode);
  instruction.words.append(literals);
  return instruction;
}

EditableInstruction EditableInstruction::make_value(SpvOp opcode, uint32_t type, uint32_t result) {
  EditableInstruction instruction = make(opcode, {type, result});
  instruction.uses.push_back(1);
  instruction.result_index = 2;
  return instruction;
}

EditableInstruction& EditableInstruction::append_id(uint32_t id) {
  uses.push_back(words.size());
  words.push_back(id);
  return *this;
}

EditableInstruction& EditableInstruction::append_text(std::string_view text) {
  for (const uint32_t word : encode(text)) words.push_back(word);
  return *this;
}

EditableModule EditableModule::parse(std::span<const uint32_t> words) {
  Section instructions;
  const spvtools::Context context(SPV_ENV_UNIVERSAL_1_6);
  spv_diagnostic diagnostic = nullptr;
  const auto collect = [](void* list, const spv_parsed_instruction_t* parsed) {
    static_cast<Section*>(list)->push_back(copy_of(*parsed));
    return SPV_SUCCESS;
  };
  const spv_result_t status = spvBinaryParse(context.CContext(), &instructions, words.data(),
                                             words.size(), nullptr, collect, &diagnostic);
  const std::string reason = diagnostic ? diagnostic->error : "";
  spvDiagnosticDestroy(diagnostic);
  if (status != SPV_SUCCESS) throw BadInput(concat("invalid SPIR-V: ", reason));

  EditableModule module{.version = words[1], .bound = words[3]};
  if (module.bound > largest_bound) {
    throw BadInput(concat("the SPIR-V module is over the limit of ", largest_bound, " ids"));
  }
  for (EditableInstruction& instruction : instructions) {
    const auto beyond = [&](uint16_t index) { return instruction.words[index] >= module.bound; };
    if (instruction.result() >= module.bound || std::ranges::any_of(instruction.uses, beyond)) {
      throw BadInput("invalid SPIR-V: an id is beyond the module's bound");
    }
    if (Section* section = section_for(module, instruction.opcode())) {
      section->push_back(std::move(instruction));
    }
  }
  return module;
}

std::vector<uint32_t> EditableModule::assemble() const {
  Writer writer(version, generator, bound);
  const auto append = [&](const Section& list) {
    for (const EditableInstruction& instruction : list) writer.add(instruction.view());
  };
  for (const auto section : sections) append(this->*section);
  for (const Section& function : functions) append(function);
  return std::move(writer).words();
}

void EditableModule::require_capability(SpvCapability capability) {
  if (std::ranges::none_of(capabilities, [&](auto& entry) { return entry[1] == capability; })) {
    capabilities.push_back(
        EditableInstruction::make(SpvOpCapability, {static_cast<uint32_t>(capability)}));
  }
}

std::unordered_map<uint32_t, LinkageAttributes> EditableModule::linkages() const {
  std::unordered_map<uint32_t, LinkageAttributes> result;
  for (const EditableInstruction& decoration : decorations) {
    if (!decoration.is_decoration(SpvDecorationLinkageAttributes)) continue;
    result[decoration[1]] = {decoration.view().text(3), decoration.words.back()};
  }
  for (const EditableInstruction& decoration : decorations) {
    if (decoration.is_decoration(SpvDecorationBuiltIn)) result.erase(decoration[1]);
  }
  return result;
}

}  // namespace trefoil::spirv
