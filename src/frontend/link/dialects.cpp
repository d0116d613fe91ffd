#include "frontend/link/dialects.h"

#include <map>
#include <unordered_map>
#include <utility>

#include "compiler/spirv/OpenCL.std.h"
#include "spirv/types.h"
#include "util/concat.h"

namespace trefoil::compiler {
namespace {

using spirv::EditableInstruction;
using spirv::Id;

class Rewriter {
 public:
  explicit Rewriter(spirv::EditableModule& module) : module_(module) {
    module.for_each_list([&](const spirv::Section& list) {
      for (const EditableInstruction& instruction : list) {
        if (&list == &module.globals) types_.add(instruction.view());
        if (instruction.result_index == 2) type_of_[instruction.result()] = instruction[1];
      }
    });
  }

  void rewrite() {
    for (spirv::Section& function : module_.functions) {
      for (EditableInstruction& instruction : std::exchange(function, {})) {
        const SpvOp opcode = instruction.opcode();
        if (opcode == SpvOpConvertFToBF16INTEL || opcode == SpvOpConvertBF16ToFINTEL) {
          instruction = as_call(instruction);
        } else if (opcode == SpvOpExtInst && instruction[4] == OpenCLLIB::Printf) {
          cast_format(instruction, function);
        }
        function.push_back(std::move(instruction));
      }
    }
    module_.functions.insert(module_.functions.begin(), imports_.begin(), imports_.end());
  }

 private:
  EditableInstruction as_call(const EditableInstruction& conversion) {
    const Id from = type_of_[conversion[3]];
    Id& function = conversions_[{conversion[1], from}];
    if (function == 0) {
      const std::string& spelling = types_[from].spelling;
      const std::string length = spelling.substr(spelling.find_last_not_of("0123456789") + 1);
      const bool narrows = conversion.opcode() == SpvOpConvertFToBF16INTEL;
      const std::string name = concat(narrows ? "intel_convert_" : "intel_convert_as_", "bfloat16",
                                      length, narrows ? "_as_ushort" : "_float", length);
      function =
          import(concat("_Z", name.size(), name, length.empty() ? "" : concat("Dv", length, "_"),
                        narrows ? "f" : "t"),
                 conversion[1], from);
    }
    return EditableInstruction::make_value(SpvOpFunctionCall, conversion[1], conversion[2])
        .append_id(function)
        .append_id(conversion[3]);
  }

  Id import(std::string_view name, Id result, Id parameter) {
    const Id type = module_.require_type(SpvOpTypeFunction, {result, parameter});
    const Id function = module_.bound++;
    EditableInstruction header = EditableInstruction::make_value(SpvOpFunction, result, function);
    header.words.push_back(SpvFunctionControlMaskNone);
    imports_.push_back(
        {header.append_id(type),
         EditableInstruction::make_value(SpvOpFunctionParameter, parameter, module_.bound++),
         EditableInstruction::make(SpvOpFunctionEnd)});
    EditableInstruction linkage = EditableInstruction::make(SpvOpDecorate).append_id(function);
    linkage.words.push_back(SpvDecorationLinkageAttributes);
    linkage.append_text(name).words.push_back(SpvLinkageTypeImport);
    module_.decorations.push_back(std::move(linkage));
    module_.require_capability(SpvCapabilityLinkage);
    return function;
  }

  // Only the address is recorded, and that says which memory it is in.
  void cast_format(EditableInstruction& print, spirv::Section& function) {
    const spirv::Type& format = types_[type_of_[print[5]]];
    if (format.opcode != SpvOpTypePointer || format.storage == SpvStorageClassUniformConstant) {
      return;
    }
    module_.require_capability(SpvCapabilityInt8);
    module_.require_capability(SpvCapabilityInt64);
    const Id byte = module_.require_type(SpvOpTypeInt, {8, 0});
    for (const auto& [cast, type] :
         {std::pair{SpvOpConvertPtrToU, module_.require_type(SpvOpTypeInt, {64, 0})},
          std::pair{
              SpvOpConvertUToPtr,
              module_.require_type(SpvOpTypePointer, {SpvStorageClassUniformConstant, byte})}}) {
      function.push_back(
          EditableInstruction::make_value(cast, type, module_.bound++).append_id(print[5]));
      print.words[5] = function.back().result();
    }
  }

  spirv::EditableModule& module_;
  spirv::TypeTable types_;
  std::unordered_map<Id, Id> type_of_;
  std::map<std::pair<Id, Id>, Id> conversions_;  // By the types of the result and the operand.
  std::vector<spirv::Section> imports_;
};

}  // namespace

void express_in_older_terms(spirv::EditableModule& module) {
  Rewriter(module).rewrite();
  std::erase_if(module.capabilities, [](const EditableInstruction& capability) {
    return capability[1] == SpvCapabilityBFloat16ConversionINTEL;
  });
  // Before 1.4 the notes need it.
  if (std::ranges::any_of(module.decorations, [](const EditableInstruction& decoration) {
        return decoration.is_decoration(SpvDecorationUserSemantic);
      })) {
    module.require_extension("SPV_GOOGLE_hlsl_functionality1");
  }
}

}  // namespace trefoil::compiler
