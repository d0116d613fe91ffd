#include "frontend/link/hints.h"

#include <algorithm>
#include <unordered_set>

#include "program/spirv_rules.h"
#include "spirv/grammar.h"
#include "spirv/notes.h"
#include "spirv/writer.h"
#include "util/bad_input.h"
#include "util/concat.h"

namespace trefoil::compiler {
namespace {

// SPV_INTEL_global_variable_decorations, which DPC++ writes, never came into the grammar. Its other
// decorations are for FPGAs.
constexpr uint32_t draft_variable_capability = 6146;
constexpr uint32_t draft_host_access = 6147;
constexpr uint32_t last_draft_decoration = 6149;

bool is_debug_set(std::string_view name) {
  return name.starts_with("NonSemantic.") || name == "OpenCL.DebugInfo.100" ||
         name == "DebugInfo" || name == "SPIRV.debug";
}

class HintFilter {
 public:
  HintFilter(spirv::Words module, std::span<const spirv::Instruction> instructions)
      : out_(module[1], module[2], module[3]), dissector_(instructions) {}

  void add(spirv::Instruction instruction) {
    if (is_debug_information(instruction) || is_advice(instruction)) return;
    if (instruction.opcode() == SpvOpDecorate && add_host_access(instruction)) return;

    std::vector<uint32_t> words(instruction.from(0).begin(), instruction.from(0).end());
    const std::vector<spirv::Requirement>& parts = dissector_.dissect(instruction).requirements;
    // From the last, so that the others stay in their places.
    for (auto part = parts.rbegin(); part != parts.rend(); ++part) {
      if (!std::ranges::all_of(part->capabilities, is_hint)) continue;
      if (part->bit == 0) return;
      words[part->mask] &= ~part->bit;
      const auto first = words.begin() + static_cast<ptrdiff_t>(part->first_parameter);
      words.erase(first, first + static_cast<ptrdiff_t>(part->parameters));
    }
    out_.add(spirv::Instruction(words));
  }

  std::vector<uint32_t> words() && { return std::move(out_).words(); }

 private:
  bool is_debug_information(spirv::Instruction instruction) {
    const SpvOp opcode = instruction.opcode();
    if (opcode == SpvOpExtInst || opcode == SpvOpExtInstWithForwardRefsKHR) {
      return debug_sets_.contains(instruction[3]);
    }
    if (opcode != SpvOpExtInstImport || instruction.text(2) == "OpenCL.std") return false;
    if (!is_debug_set(instruction.text(2))) {
      throw BadInput(concat("OpenCL has no instruction set '", instruction.text(2), "'"));
    }
    debug_sets_.insert(instruction[1]);
    return true;
  }

  static bool is_advice(spirv::Instruction instruction) {
    switch (instruction.opcode()) {
      case SpvOpCapability:
        return is_hint(instruction[1]) || instruction[1] == draft_variable_capability ||
               instruction[1] == SpvCapabilityGlobalVariableHostAccessINTEL;
      case SpvOpDecorate:
        // A translator's own type of linkage, for what is internal.
        if (instruction[2] == SpvDecorationLinkageAttributes) {
          return instruction.from(0).back() > SpvLinkageTypeLinkOnceODR;
        }
        return instruction[2] > draft_host_access && instruction[2] <= last_draft_decoration;
      case SpvOpNop:
      case SpvOpSource:
      case SpvOpLoopMerge:
      case SpvOpSelectionMerge:
      case SpvOpLifetimeStart:
      case SpvOpLifetimeStop: return true;
      default: return false;
    }
  }

  bool add_host_access(spirv::Instruction decoration) {
    const bool is_draft = decoration[2] == draft_host_access;
    if (!is_draft && decoration[2] != SpvDecorationHostAccessINTEL) return false;
    // The draft counts from reading, and has no access last.
    const uint32_t access = (decoration[3] + (is_draft ? 1 : 0)) % 4;
    out_.add(SpvOpDecorate, {decoration[1], SpvDecorationUserSemantic},
             spirv::encode(concat(spirv::host_note, access, decoration.text(4))));
    return true;
  }

  spirv::Writer out_;
  spirv::Dissector dissector_;
  std::unordered_set<spirv::Id> debug_sets_;
};

}  // namespace

std::vector<uint32_t> without_hints(spirv::Words module) {
  const std::vector<spirv::Instruction> instructions = spirv::instructions_of(module);
  HintFilter filter(module, instructions);
  for (const spirv::Instruction instruction : instructions) filter.add(instruction);
  return std::move(filter).words();
}

}  // namespace trefoil::compiler
