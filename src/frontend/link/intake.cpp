#include "frontend/link/intake.h"

#include <algorithm>
#include <spirv-tools/optimizer.hpp>
#include <unordered_set>

#include "spirv/types.h"
#include "util/concat.h"

namespace trefoil::compiler {
namespace {

constexpr spv_target_env environment = SPV_ENV_UNIVERSAL_1_4;

bool is_debug_set(std::string_view name) {
  return name.starts_with("NonSemantic.") || name == "OpenCL.DebugInfo.100" ||
         name == "DebugInfo" || name == "SPIRV.debug";
}

// Mesa refuses debug instruction sets, and the validator refuses much of what compilers put in
// them.
std::vector<uint32_t> without_debug_sets(std::span<const uint32_t> module) {
  const auto instructions = spirv::instructions_of(module);
  std::vector<uint32_t> words(module.begin(), module.begin() + spirv::header_words);
  std::unordered_set<uint32_t> debug_sets;
  for (const spirv::Instruction instruction : instructions) {
    if (instruction.opcode() == SpvOpExtInstImport && instruction.text(2) != "OpenCL.std") {
      if (!is_debug_set(instruction.text(2))) {
        throw BadInput(concat("OpenCL has no instruction set '", instruction.text(2), "'"));
      }
      debug_sets.insert(instruction[1]);
    } else if (instruction.opcode() != SpvOpExtInst || !debug_sets.contains(instruction[3])) {
      words.insert(words.end(), instruction.from(0).begin(), instruction.from(0).end());
    }
  }
  return words;
}

// Throws the first message of a SPIRV-Tools call that failed.
template <typename Tool, typename Call>
void use(Tool& tool, Call call) {
  std::string reason;
  tool.SetMessageConsumer(
      [&](spv_message_level_t level, const char*, const spv_position_t&, const char* message) {
        if (level <= SPV_MSG_ERROR && reason.empty()) reason = message;
      });
  if (call()) return;
  throw BadInput(concat("invalid SPIR-V: ", reason.substr(0, reason.find_last_not_of('\n') + 1)));
}

void run_pass(std::vector<uint32_t>& words, spvtools::Optimizer::PassToken pass) {
  spvtools::Optimizer optimizer(environment);
  optimizer.RegisterPass(std::move(pass));
  use(optimizer, [&] {
    return optimizer.Run(words.data(), words.size(), &words, spvtools::ValidatorOptions(), true);
  });
}

void check_environment(const spirv::EditableModule& module) {
  const spirv::EditableInstruction& model = module.memory_model.front();
  if (model[1] != SpvAddressingModelPhysical64 || model[2] != SpvMemoryModelOpenCL) {
    throw BadInput("the SPIR-V module must have the Physical64 and OpenCL memory model");
  }
  for (const spirv::EditableInstruction& entry_point : module.entry_points) {
    if (entry_point[1] != SpvExecutionModelKernel) {
      throw BadInput(concat("entry point '", entry_point.view().text(3), "' is not a kernel"));
    }
  }
}

// The validator checks the indices of an access chain but not its element, and Mesa trusts both.
void check_elements(const spirv::EditableModule& module) {
  std::unordered_set<uint32_t> integers;  // Types, and values of those types.
  const auto check = [&](const spirv::EditableInstruction& instruction) {
    const SpvOp opcode = instruction.opcode();
    if (opcode == SpvOpTypeInt || (instruction.result_index == 2 && opcode != SpvOpFunction &&
                                   integers.contains(instruction[1]))) {
      integers.insert(instruction.result());
    } else if ((opcode == SpvOpPtrAccessChain || opcode == SpvOpInBoundsPtrAccessChain) &&
               !integers.contains(instruction[4])) {
      throw BadInput(concat("invalid SPIR-V: the element of access chain %", instruction.result(),
                            " is no integer"));
    }
  };
  std::ranges::for_each(module.globals, check);
  for (const spirv::Section& function : module.functions) std::ranges::for_each(function, check);
}

// The SpecId of each constant that has one.
std::unordered_map<uint32_t, uint32_t> spec_ids(const spirv::EditableModule& module) {
  std::unordered_map<uint32_t, uint32_t> ids;
  for (const spirv::EditableInstruction& decoration : module.decorations) {
    if (decoration.is_decoration(SpvDecorationSpecId)) ids[decoration[1]] = decoration[3];
  }
  return ids;
}

void freeze(spirv::EditableInstruction& constant, const uint64_t* value) {
  switch (constant.opcode()) {
    case SpvOpSpecConstantTrue:
    case SpvOpSpecConstantFalse: {
      const bool truth = value ? *value != 0 : constant.opcode() == SpvOpSpecConstantTrue;
      constant.words[0] = truth ? SpvOpConstantTrue : SpvOpConstantFalse;
      break;
    }
    case SpvOpSpecConstant:
      constant.words[0] = SpvOpConstant;
      if (value) constant.words[3] = *value;
      if (value && constant.words.size() > 4) constant.words[4] = *value >> 32;
      break;
    default: break;
  }
}

// Mesa folds operations on constants itself, but our size checks come first.
bool has_computed_size(const spirv::EditableModule& module) {
  std::unordered_set<uint32_t> computed;
  const auto uses_computed = [&](const spirv::EditableInstruction& instruction) {
    return std::ranges::any_of(instruction.uses,
                               [&](auto index) { return computed.contains(instruction[index]); });
  };
  for (const spirv::EditableInstruction& global : module.globals) {
    if (global.opcode() == SpvOpSpecConstantOp) computed.insert(global.result());
    if (global.opcode() == SpvOpTypeArray && uses_computed(global)) return true;
  }
  return std::ranges::any_of(module.execution_modes, uses_computed);
}

}  // namespace

spirv::EditableModule take_in(std::span<const uint32_t> input) {
  std::vector<uint32_t> words = without_debug_sets(input);
  const uint32_t major = words[1] >> 16;
  const uint32_t minor = words[1] >> 8 & 0xff;
  if (major != 1 || minor > newest_spirv_minor_version) {
    throw BadInput(concat("the module is SPIR-V ", major, ".", minor,
                          ", but the newest version supported is 1.", newest_spirv_minor_version));
  }
  spvtools::SpirvTools tools(environment);
  use(tools, [&] { return tools.Validate(words); });
  if (std::ranges::any_of(spirv::instructions_of(words), [](spirv::Instruction instruction) {
        return instruction.opcode() == SpvOpDecorationGroup;
      })) {
    run_pass(words, spvtools::CreateFlattenDecorationPass());
  }
  spirv::EditableModule module = spirv::EditableModule::parse(words);
  check_environment(module);
  check_elements(module);
  return module;
}

std::vector<Constant> constant_sizes(const spirv::EditableModule& module) {
  const auto ids = spec_ids(module);
  spirv::TypeTable types;
  std::vector<Constant> sizes;
  for (const spirv::EditableInstruction& global : module.globals) {
    types.add(global.view());
    if (const auto id = ids.find(global.result()); id != ids.end()) {
      sizes.push_back({id->second, types[global[1]].size});
    }
  }
  return sizes;
}

void specialize(spirv::EditableModule& module, std::span<const Constant> values) {
  const auto ids = spec_ids(module);
  std::unordered_map<uint32_t, const uint64_t*> by_spec_id;
  for (const Constant& constant : values) by_spec_id[constant.id] = &constant.value;
  for (spirv::EditableInstruction& global : module.globals) {
    const auto id = ids.find(global.result());
    freeze(global, id == ids.end() ? nullptr : by_spec_id[id->second]);
  }
  std::erase_if(module.decorations,
                [](auto& decoration) { return decoration.is_decoration(SpvDecorationSpecId); });
  if (has_computed_size(module)) {
    std::vector<uint32_t> words = module.assemble();
    run_pass(words, spvtools::CreateFoldSpecConstantOpAndCompositePass());
    module = spirv::EditableModule::parse(words);
  }
}

}  // namespace trefoil::compiler
