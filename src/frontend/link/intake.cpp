#include "frontend/link/intake.h"

#include <algorithm>
#include <spirv-tools/optimizer.hpp>
#include <unordered_set>
#include <utility>

#include "frontend/link/dialects.h"
#include "frontend/link/foreign_parts.h"
#include "frontend/link/hints.h"
#include "frontend/link/odd_integers.h"
#include "frontend/link/repairs.h"
#include "spirv/blocks.h"
#include "spirv/types.h"
#include "util/concat.h"

namespace trefoil::compiler {
namespace {

constexpr spv_target_env environment = SPV_ENV_UNIVERSAL_1_6;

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

void run_pass(spirv::EditableModule& module, spvtools::Optimizer::PassToken pass) {
  std::vector<uint32_t> words = module.assemble();
  spvtools::Optimizer optimizer(environment);
  optimizer.RegisterPass(std::move(pass));
  use(optimizer, [&] {
    return optimizer.Run(words.data(), words.size(), &words, spvtools::ValidatorOptions(), true);
  });
  module = spirv::EditableModule::parse(words);
}

void check_environment(const spirv::EditableModule& module) {
  if (module.memory_model.empty()) throw BadInput("invalid SPIR-V: there is no memory model");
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

// LLVM's translator casts, compares and selects queues, events and reservations like pointers,
// which the validator refuses.
void hide_handles_as_pointers(spirv::EditableModule& module) {
  std::unordered_set<uint32_t> handles;
  for (const spirv::EditableInstruction& global : module.globals) {
    if (spirv::is_handle_type(global.opcode())) handles.insert(global.result());
  }
  if (handles.empty()) return;
  std::unordered_map<uint32_t, uint32_t> types;
  const auto treats_as_pointer = [&](const spirv::EditableInstruction& value) {
    const SpvOp opcode = value.opcode();
    const bool compares = opcode == SpvOpPtrEqual || opcode == SpvOpPtrNotEqual ||
                          opcode == SpvOpIEqual || opcode == SpvOpINotEqual;
    return (compares || opcode == SpvOpSelect || spirv::converts_pointer(opcode)) &&
           std::ranges::all_of(value.view().from(3), [&](auto id) { return types.contains(id); }) &&
           (!compares || types[value[3]] == types[value[4]]);
  };
  module.for_each_list([&](spirv::Section& list) {
    for (spirv::EditableInstruction& value : list) {
      if (value.result_index != 2 || value.opcode() == SpvOpFunction) continue;
      if (treats_as_pointer(value) &&
          (handles.contains(value[1]) || handles.contains(types[value[3]]))) {
        value = spirv::EditableInstruction::make_value(SpvOpUndef, value[1], value[2]);
      }
      types[value[2]] = value[1];
    }
  });
}

// The validator cannot put a continued constant together. So it is shown a null one, and the
// elements as those of short arrays.
void validate(spirv::EditableModule module) {
  constexpr size_t longest_part = 1 << 15;
  spirv::TypeTable types;
  for (spirv::EditableInstruction& global : std::exchange(module.globals, {})) {
    if (global.words.size() <= UINT16_MAX) {
      if (global.opcode() != SpvOpTypeImage) types.add(global.view());
      module.globals.push_back(std::move(global));
      continue;
    }
    const spirv::Type& array = types[global[1]];
    spirv::Words elements = global.view().from(3);
    if (array.opcode != SpvOpTypeArray ||
        array.size != elements.size() * types[array.element].size) {
      throw BadInput("invalid SPIR-V: a continued constant is no array of as many elements");
    }
    const auto add = [&](SpvOp opcode, spirv::Id type, spirv::Id id) -> auto& {
      return module.globals.emplace_back(spirv::EditableInstruction::make_value(opcode, type, id));
    };
    add(SpvOpConstantNull, global[1], global[2]);
    for (size_t count = 0; !elements.empty(); elements = elements.subspan(count)) {
      count = std::min(elements.size(), longest_part);
      const spirv::Id length = module.bound++;
      add(SpvOpConstant, module.require_type(SpvOpTypeInt, {32, 0}), length).words.push_back(count);
      const spirv::Id type = module.require_type(SpvOpTypeArray, {array.element, length});
      add(global.opcode(), type, module.bound++)
          .words.append(elements.data(), elements.data() + count);
    }
  }
  hide_handles_as_pointers(module);
  spvtools::SpirvTools tools(environment);
  use(tools, [&] { return tools.Validate(module.assemble()); });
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
  std::vector<uint32_t> words = without_hints(input);
  const uint32_t major = words[1] >> 16;
  const uint32_t minor = words[1] >> 8 & 0xff;
  if (major != 1 || minor > newest_spirv_minor_version) {
    throw BadInput(concat("the module is SPIR-V ", major, ".", minor,
                          ", but the newest version supported is 1.", newest_spirv_minor_version));
  }
  auto module = spirv::EditableModule::parse(without_foreign_parts(std::move(words)));
  check_environment(module);
  widen_odd_integers(module);
  express_in_older_terms(module);
  repair(module);
  validate(module);
  if (std::ranges::count(module.decorations, SpvOpDecorationGroup,
                         &spirv::EditableInstruction::opcode) != 0) {
    run_pass(module, spvtools::CreateFlattenDecorationPass());
  }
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
    run_pass(module, spvtools::CreateFoldSpecConstantOpAndCompositePass());
  }
}

}  // namespace trefoil::compiler
