#include "frontend/ir/translate.h"

#include <LLVMSPIRVLib/LLVMSPIRVLib.h>

#include <algorithm>
#include <sstream>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "frontend/ir/device_handles.h"
#include "frontend/ir/instruction_calls.h"
#include "frontend/ir/legalize.h"
#include "frontend/ir/lines.h"
#include "frontend/ir/wide_integers.h"
#include "frontend/link/linker.h"
#include "frontend/llvm_version.h"
#include "program/module.h"
#include "util/concat.h"

namespace trefoil::compiler {
namespace {

SPIRV::TranslatorOpts translator_options() {
  using enum SPIRV::ExtensionID;
  SPIRV::TranslatorOpts options(SPIRV::VersionNumber::SPIRV_1_4,
                                {{SPV_EXT_shader_atomic_float_add, true},
                                 {SPV_EXT_shader_atomic_float_min_max, true},
                                 {SPV_INTEL_arbitrary_precision_integers, true},
                                 {SPV_KHR_bit_instructions, true},
                                 {SPV_KHR_integer_dot_product, true},
                                 {SPV_KHR_linkonce_odr, true},
                                 {SPV_KHR_no_integer_wrap_decoration, true},
                                 {SPV_KHR_subgroup_rotate, true}});
  allow_clocks<SPIRV::ExtensionID>(options);
  // Left to itself, it forbids contraction wherever it sees a multiply and an add, or an import.
  options.setFPContractMode(SPIRV::FPContractMode::Fast);
  return options;
}

// The functions that the translator adds, such as one for a memory order that is chosen at run
// time, have a type of linkage that SPIR-V lacks.
std::vector<uint32_t> without_internal_linkage(std::span<const uint32_t> words) {
  std::vector<uint32_t> kept(words.begin(), words.begin() + spirv::header_words);
  for (const spirv::Instruction instruction : spirv::instructions_of(words)) {
    const std::span<const uint32_t> own = instruction.from(0);
    if (instruction.opcode() != SpvOpDecorate || instruction[2] != SpvDecorationLinkageAttributes ||
        own.back() <= SpvLinkageTypeLinkOnceODR) {
      kept.insert(kept.end(), own.begin(), own.end());
    }
  }
  return kept;
}

void restore_names(spirv::EditableModule& module) {
  const auto restore = [](spirv::EditableInstruction& instruction, size_t index) {
    const std::string name = instruction.view().text(index);
    if (!name.starts_with(concat(own_function_prefix, "_Z"))) return;
    const auto after = instruction.view().from(instruction.view().after_text(index));
    const std::vector<uint32_t> rest(after.begin(), after.end());
    instruction.words.resize(index);
    instruction.append_text(name.substr(own_function_prefix.size()));
    instruction.words.append(rest.begin(), rest.end());
  };
  for (spirv::EditableInstruction& name : module.names) restore(name, 2);
  for (spirv::EditableInstruction& decoration : module.decorations) {
    if (decoration.is_decoration(SpvDecorationLinkageAttributes)) restore(decoration, 3);
  }
}

// The translator declares only Float16Buffer, even where there is arithmetic on halves.
void declare_half_arithmetic(spirv::EditableModule& module) {
  std::unordered_set<uint32_t> halves;
  for (const spirv::EditableInstruction& type : module.globals) {
    if ((type.opcode() == SpvOpTypeFloat && type[2] == 16) ||
        (type.opcode() == SpvOpTypeVector && halves.contains(type[2]))) {
      halves.insert(type.result());
    }
  }
  if (halves.empty()) return;
  for (const spirv::Section& function : module.functions) {
    for (const spirv::EditableInstruction& instruction : function) {
      if (instruction.result_index == 2 && halves.contains(instruction[1])) {
        module.require_capability(SpvCapabilityFloat16);
        return;
      }
    }
  }
}

// The translator writes all integer constants first, even one that is made from an address.
void order_computed_constants(spirv::EditableModule& module) {
  const auto is_computed = [](const spirv::EditableInstruction& global) {
    return global.opcode() == SpvOpSpecConstantOp;
  };
  if (std::ranges::any_of(module.globals, is_computed)) order_globals(module);
}

// With opaque pointers, the translator adds a number of bytes to a constant address without first
// casting it to a pointer to bytes.
void cast_constant_bases(spirv::EditableModule& module) {
  std::unordered_map<uint32_t, uint32_t> type_of;
  for (spirv::EditableInstruction& global : std::exchange(module.globals, {})) {
    if (global.result_index == 2) type_of[global.result()] = global[1];
    if (global.opcode() == SpvOpSpecConstantOp && global.words.size() == 6 &&
        (global[3] == SpvOpPtrAccessChain || global[3] == SpvOpInBoundsPtrAccessChain) &&
        type_of[global[4]] != global[1]) {
      spirv::EditableInstruction& cast = module.globals.emplace_back(
          spirv::EditableInstruction::make_value(SpvOpSpecConstantOp, global[1], module.bound++));
      cast.words.push_back(SpvOpBitcast);
      global.words[4] = cast.append_id(global[4]).result();
    }
    module.globals.push_back(std::move(global));
  }
}

}  // namespace

spirv::EditableModule translate(llvm::Module& module) {
  legalize_for_translator(module);
  const LineMarks lines(module);
  std::ostringstream stream;
  std::string reason;
  if (!llvm::writeSpirv(&module, translator_options(), stream, reason)) {
    throw BadInput(concat("the program cannot be expressed in SPIR-V: ", reason));
  }
  const std::string_view bytes = stream.view();
  std::vector<uint32_t> words(bytes.size() / sizeof(uint32_t));
  bytes.copy(reinterpret_cast<char*>(words.data()), bytes_of(words).size());
  spirv::EditableModule result = spirv::EditableModule::parse(without_internal_linkage(words));
  order_computed_constants(result);
  lines.replace_calls(result);
  restore_names(result);
  replace_instruction_calls(result);
  replace_wide_type(result);
  restore_device_handles(result);
  cast_constant_bases(result);
  declare_half_arithmetic(result);
  return result;
}

}  // namespace trefoil::compiler
