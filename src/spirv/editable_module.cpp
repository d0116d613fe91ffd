#include "spirv/editable_module.h"

#include <algorithm>

#include "spirv/grammar.h"
#include "spirv/writer.h"
#include "util/bad_input.h"
#include "util/concat.h"

namespace trefoil::spirv {
namespace {

// The specification's universal limit. Tables by id are sized by the bound.
constexpr uint32_t largest_bound = 0x3fffff;
// The tool number that Khronos registered for the LLVM translator, whose habits Mesa knows.
constexpr uint32_t generator = 6U << 16 | 14;

constexpr size_t longest_instruction = UINT16_MAX;

EditableInstruction copy_of(Instruction original, const Anatomy& anatomy, uint32_t bound) {
  if (!anatomy.is_known) {
    throw BadInput(concat("invalid SPIR-V: opcode ", static_cast<uint32_t>(original.opcode()),
                          " is unknown, or has operands that are unknown or missing"));
  }
  EditableInstruction instruction;
  instruction.words.assign(original.from(0).begin(), original.from(0).end());
  instruction.words[0] = original.opcode();
  instruction.uses.assign(anatomy.uses.begin(), anatomy.uses.end());
  instruction.result_index = anatomy.result;
  const auto beyond = [&](size_t index) {
    return original[index] == 0 || original[index] >= bound;
  };
  if ((anatomy.result != 0 && beyond(anatomy.result)) ||
      std::ranges::any_of(anatomy.uses, beyond)) {
    throw BadInput("invalid SPIR-V: an id is zero, or beyond the module's bound");
  }
  return instruction;
}

bool is_composite(SpvOp opcode) {
  return opcode == SpvOpConstantComposite || opcode == SpvOpSpecConstantComposite;
}

void continue_composite(Section& globals, const EditableInstruction& rest) {
  if (globals.empty() || !is_composite(globals.back().opcode())) {
    throw BadInput("invalid SPIR-V: a constant is continued that was not begun");
  }
  for (const uint32_t index : rest.uses) globals.back().append_id(rest[index]);
}

void write(Writer& writer, const EditableInstruction& instruction) {
  Words rest = instruction.view().from(1);
  SpvOp opcode = instruction.opcode();
  while (is_composite(instruction.opcode()) && rest.size() >= longest_instruction) {
    writer.add(opcode, {}, rest.first(longest_instruction - 1));
    rest = rest.subspan(longest_instruction - 1);
    opcode = instruction.opcode() == SpvOpConstantComposite
                 ? SpvOpConstantCompositeContinuedINTEL
                 : SpvOpSpecConstantCompositeContinuedINTEL;
  }
  writer.add(opcode, {}, rest);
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
    case SpvOpDecorationGroup:
    case SpvOpGroupDecorate:
    case SpvOpGroupMemberDecorate:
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

Section::iterator start_of_code(Section& function) {
  return std::ranges::find_if(function, [](const EditableInstruction& instruction) {
    const SpvOp opcode = instruction.opcode();
    return opcode != SpvOpFunction && opcode != SpvOpFunctionParameter && opcode != SpvOpLabel &&
           opcode != SpvOpVariable;
  });
}

EditableModule EditableModule::parse(std::span<const uint32_t> words) {
  const std::vector<Instruction> instructions = instructions_of(words);
  EditableModule module{.version = words[1], .bound = words[3]};
  if (module.bound > largest_bound) {
    throw BadInput(concat("the SPIR-V module is over the limit of ", largest_bound, " ids"));
  }
  Dissector dissector(instructions);
  for (const Instruction original : instructions) {
    const SpvOp opcode = original.opcode();
    Section* section = section_for(module, opcode);
    if (!section) continue;
    EditableInstruction instruction = copy_of(original, dissector.dissect(original), module.bound);
    if (opcode == SpvOpConstantCompositeContinuedINTEL ||
        opcode == SpvOpSpecConstantCompositeContinuedINTEL) {
      continue_composite(*section, instruction);
    } else {
      section->push_back(std::move(instruction));
    }
  }
  return module;
}

std::vector<uint32_t> EditableModule::assemble() const {
  Writer writer(version, generator, bound);
  const auto append = [&](const Section& list) {
    for (const EditableInstruction& instruction : list) write(writer, instruction);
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

void EditableModule::require_extension(std::string_view name) {
  if (std::ranges::none_of(extensions, [&](auto& entry) { return entry.view().text(1) == name; })) {
    extensions.push_back(EditableInstruction::make(SpvOpExtension).append_text(name));
  }
}

uint32_t EditableModule::add_string(std::string_view text) {
  EditableInstruction& string =
      strings.emplace_back(EditableInstruction::make(SpvOpString, {bound}));
  string.result_index = 1;
  string.append_text(text);
  return bound++;
}

void EditableModule::declare_extensions() {
  for (const EditableInstruction& capability : capabilities) {
    for (const std::string_view name : extensions_of(capability[1])) require_extension(name);
    // What older validators ask for.
    if (capability[1] == SpvCapabilityLongCompositesINTEL) {
      require_extension("SPV_INTEL_long_constant_composite");
    } else if (capability[1] == SpvCapabilityAtomicFloat16AddEXT) {
      require_extension("SPV_EXT_shader_atomic_float_add");
    }
  }
}

uint32_t EditableModule::require_type(SpvOp opcode, std::initializer_list<uint32_t> operands) {
  for (const EditableInstruction& global : globals) {
    if (global.opcode() == opcode && std::ranges::equal(global.view().from(2), operands)) {
      return global.result();
    }
  }
  EditableInstruction type = EditableInstruction::make(opcode, {bound++});
  type.words.append(operands);
  globals.push_back(copy_of(type.view(), Dissector().dissect(type.view()), bound));
  return type[1];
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
