#include "frontend/link/blocks.h"

#include <algorithm>
#include <map>
#include <set>

#include "spirv/blocks.h"
#include "spirv/types.h"
#include "util/bad_input.h"
#include "util/concat.h"

namespace trefoil::compiler {
namespace {

using spirv::EditableInstruction;
using spirv::Id;

// As an argument, a captured pointer gives the driver the same facts as a buffer does.
constexpr uint64_t largest_captures_by_value = 2048;

bool may_have_blocks(const spirv::EditableModule& module) {
  return std::ranges::any_of(module.capabilities, [](const EditableInstruction& capability) {
    return capability[1] == SpvCapabilityDeviceEnqueue ||
           capability[1] == SpvCapabilitySubgroupDispatch;
  });
}

class Signatures {
 public:
  explicit Signatures(const spirv::EditableModule& module) {
    for (const EditableInstruction& global : module.globals) types.add(global.view());
    for (const spirv::Section& function : module.functions) {
      function_types_[function.front().result()] = function.front()[4];
    }
  }

  // Its result's type, and then its parameters'. Empty if it is no function.
  const std::vector<Id>& of(Id function) { return types[function_types_[function]].signature; }
  bool points_to(Id type, SpvStorageClass storage) const {
    return types[type].opcode == SpvOpTypePointer && types[type].storage == storage;
  }

  spirv::TypeTable types;

 private:
  std::map<Id, Id> function_types_;
};

class BlockKernels {
 public:
  explicit BlockKernels(spirv::EditableModule& module) : module_(module), signatures_(module) {
    for (const spirv::Section& function : module.functions) {
      for (const EditableInstruction& instruction : function) note_use(instruction);
    }
  }

  void add() {
    size_t number = 0;
    for (const auto& [invoke, size] : capture_sizes_) {
      const Id kernel = add_caller(invoke, size);
      add_entry_point(kernel, concat(name_of(invoke), '.', number));
      add_note(invoke, concat(spirv::invoke_note, number));
      add_note(kernel, concat(spirv::block_note, number++));
    }
  }

 private:
  bool is_local(Id type) const { return signatures_.points_to(type, SpvStorageClassWorkgroup); }

  void note_use(const EditableInstruction& instruction) {
    const size_t word = spirv::invoke_word(instruction.opcode());
    if (word == 0) return;
    const Id invoke = instruction[word];
    std::span<const Id> rest = signatures_.of(invoke);
    if (rest.empty()) throw BadInput("invalid SPIR-V: the code of a block is no function");
    rest = rest.subspan(1);
    if (!rest.empty() && (signatures_.points_to(rest[0], SpvStorageClassGeneric) ||
                          signatures_.points_to(rest[0], SpvStorageClassFunction) ||
                          signatures_.points_to(rest[0], SpvStorageClassCrossWorkgroup))) {
      rest = rest.subspan(1);
    }
    const bool has_sizes = instruction.opcode() == SpvOpEnqueueKernel;
    if (!std::ranges::all_of(rest, [&](Id type) { return is_local(type); }) ||
        (has_sizes && rest.size() != instruction.words.size() - (word + 4))) {
      throw BadInput(concat("block '", name_of(invoke),
                            "' must take its captures, and a local pointer for each size"));
    }
    uint64_t& size = capture_sizes_[invoke];
    size = std::max(size, signatures_.types.constant(instruction[word + 2]).value_or(UINT64_MAX));
  }

  std::string name_of(Id function) const {
    for (const EditableInstruction& name : module_.names) {
      if (name[1] == function) return name.view().text(2);
    }
    return "block";
  }

  Id pointer_to(SpvStorageClass storage, Id type) {
    return module_.require_type(SpvOpTypePointer, {static_cast<uint32_t>(storage), type});
  }

  Id struct_of_size(uint64_t bytes) {
    const Id word = module_.require_type(SpvOpTypeInt, {64, 0});
    const Id length = module_.bound++;
    module_.globals.push_back(EditableInstruction::make_value(SpvOpConstant, word, length));
    module_.globals.back().words.append({std::max(static_cast<uint32_t>(bytes + 7) / 8, 1U), 0});
    const Id array = module_.require_type(SpvOpTypeArray, {word, length});
    return module_.require_type(SpvOpTypeStruct, {array});
  }

  // The type of the parameter that brings the captures, given that of the block's own.
  Id type_of_captures(const spirv::Type& wanted, uint64_t size) {
    if (wanted.storage != SpvStorageClassCrossWorkgroup && size <= largest_captures_by_value) {
      return pointer_to(SpvStorageClassFunction, struct_of_size(size));
    }
    if (wanted.storage == SpvStorageClassFunction) {
      throw BadInput("a block with large captures must take a generic pointer to them");
    }
    return 0;
  }

  Id add_caller(Id invoke, uint64_t size) {
    const std::vector<Id>& signature = signatures_.of(invoke);
    const Id nothing = module_.require_type(SpvOpTypeVoid, {});
    const auto value = [&](SpvOp opcode, Id type) {
      return EditableInstruction::make_value(opcode, type, module_.bound++);
    };
    spirv::Section function{value(SpvOpFunction, nothing)};
    spirv::Section body;
    EditableInstruction call = value(SpvOpFunctionCall, signature[0]).append_id(invoke);
    for (const Id type : std::span(signature).subspan(1)) {
      if (is_local(type)) {
        call.append_id(function.emplace_back(value(SpvOpFunctionParameter, type)).result());
        continue;
      }
      const spirv::Type& wanted = signatures_.types[type];
      const Id by_value = type_of_captures(wanted, size);
      const Id pointer = pointer_to(
          by_value ? SpvStorageClassFunction : SpvStorageClassCrossWorkgroup, wanted.element);
      Id captures =
          function.emplace_back(value(SpvOpFunctionParameter, by_value ? by_value : pointer))
              .result();
      if (by_value) {
        decorate(captures, SpvDecorationFuncParamAttr)
            .words.push_back(SpvFunctionParameterAttributeByVal);
        captures = body.emplace_back(value(SpvOpBitcast, pointer)).append_id(captures).result();
      }
      if (wanted.storage == SpvStorageClassGeneric) {
        captures =
            body.emplace_back(value(SpvOpPtrCastToGeneric, type)).append_id(captures).result();
      }
      call.append_id(captures);
    }
    function[0].words.push_back(SpvFunctionControlMaskNone);
    function[0].append_id(type_of(function));
    function.emplace_back(EditableInstruction::make(SpvOpLabel, {module_.bound++})).result_index =
        1;
    function.insert(function.end(), body.begin(), body.end());
    function.insert(function.end(), {call, EditableInstruction::make(SpvOpReturn),
                                     EditableInstruction::make(SpvOpFunctionEnd)});
    return module_.functions.emplace_back(std::move(function))[0].result();
  }

  // `header` is a function's first instruction and its parameters.
  Id type_of(const spirv::Section& header) {
    EditableInstruction type = EditableInstruction::make(SpvOpTypeFunction, {module_.bound++});
    type.result_index = 1;
    for (const EditableInstruction& part : header) type.append_id(part[1]);
    for (const EditableInstruction& global : module_.globals) {
      if (global.opcode() == SpvOpTypeFunction &&
          std::ranges::equal(global.view().from(2), type.view().from(2))) {
        return global.result();
      }
    }
    return module_.globals.emplace_back(std::move(type)).result();
  }

  void add_entry_point(Id kernel, const std::string& name) {
    module_.entry_points.push_back(
        EditableInstruction::make(SpvOpEntryPoint, {SpvExecutionModelKernel})
            .append_id(kernel)
            .append_text(name));
    const auto forbidding = std::ranges::find_if(
        module_.execution_modes,
        [](const EditableInstruction& mode) { return mode[2] == SpvExecutionModeContractionOff; });
    if (forbidding == module_.execution_modes.end()) return;
    EditableInstruction mode = *forbidding;
    mode.words[1] = kernel;
    module_.execution_modes.push_back(std::move(mode));
  }

  EditableInstruction& decorate(Id target, SpvDecoration kind) {
    module_.decorations.push_back(EditableInstruction::make(SpvOpDecorate).append_id(target));
    module_.decorations.back().words.push_back(kind);
    return module_.decorations.back();
  }

  void add_note(Id target, const std::string& text) {
    decorate(target, SpvDecorationUserSemantic).append_text(text);
  }

  spirv::EditableModule& module_;
  Signatures signatures_;
  std::map<Id, uint64_t> capture_sizes_;  // By the block's code. The largest that any use gives.
};

}  // namespace

void hide_block_kernels(spirv::EditableModule& module) {
  if (!may_have_blocks(module)) return;
  Signatures signatures(module);
  std::set<Id> functions;
  std::set<std::string> names;
  std::erase_if(module.entry_points, [&](const EditableInstruction& entry_point) {
    const std::vector<Id>& signature = signatures.of(entry_point[2]);
    if (signature.size() < 2 || !signatures.points_to(signature[1], SpvStorageClassGeneric)) {
      return false;
    }
    functions.insert(entry_point[2]);
    names.insert(entry_point.view().text(3));
    return true;
  });
  std::erase_if(module.execution_modes, [&](auto& mode) { return functions.contains(mode[1]); });
  std::erase_if(module.decorations, [&](const EditableInstruction& decoration) {
    return decoration.is_decoration(SpvDecorationLinkageAttributes) &&
           decoration.words.back() == SpvLinkageTypeExport &&
           names.contains(decoration.view().text(3));
  });
}

void add_block_kernels(spirv::EditableModule& module) {
  if (may_have_blocks(module)) BlockKernels(module).add();
}

}  // namespace trefoil::compiler
