#include "frontend/link/foreign_parts.h"

#include <algorithm>
#include <set>

#include "program/spirv_rules.h"
#include "spirv/needs.h"
#include "spirv/notes.h"
#include "spirv/writer.h"
#include "util/concat.h"

namespace trefoil::compiler {
namespace {

using spirv::Id;
using spirv::Instruction;

class Pruning {
 public:
  Pruning(spirv::Words module, std::set<uint32_t> foreign)
      : module_(module),
        foreign_(std::move(foreign)),
        needs_(spirv::unmet_needs(
            module, [&](Instruction, const spirv::Anatomy& anatomy) { return need_of(anatomy); })) {
  }

  // The sections are out of order, as EditableModule can take them.
  std::vector<uint32_t> words() && {
    std::vector<Instruction> annotations;
    for (const Instruction instruction : spirv::instructions_of(module_)) {
      if (instruction.opcode() == SpvOpFunction || function_ != 0) {
        add_code(instruction);
      } else if (instruction.opcode() == SpvOpCapability) {
        add_capability(instruction[1]);
      } else if (is_annotation(instruction.opcode())) {
        annotations.push_back(instruction);
        defined_.insert(instruction.result());
      } else {
        add_global(instruction);
      }
    }
    spirv::Writer out(module_[1], module_[2], module_[3]);
    for (const Instruction annotation : annotations) add_annotation(annotation, out);
    out.add(notes_);
    out.add(definitions_);
    return std::move(out).words();
  }

 private:
  static bool is_annotation(SpvOp opcode) {
    return spirv::annotates(opcode) || opcode == SpvOpName || opcode == SpvOpDecorationGroup ||
           opcode == SpvOpGroupDecorate;
  }

  static std::string name_of(uint32_t capability) { return *unmet_capability(capability, {}); }

  std::string need_of(const spirv::Anatomy& anatomy) const {
    for (const spirv::Requirement& requirement : anatomy.requirements) {
      if (std::ranges::any_of(requirement.capabilities, is_implemented)) continue;
      for (const uint32_t capability : requirement.capabilities) {
        if (foreign_.contains(capability)) return name_of(capability);
      }
    }
    if (anatomy.is_known) return {};
    // What the grammar lacks belongs to a capability that it lacks too, if the module has one.
    const bool all_are_known = std::ranges::all_of(foreign_, spirv::is_known_capability);
    std::string names;
    for (const uint32_t capability : foreign_) {
      if (!all_are_known && spirv::is_known_capability(capability)) continue;
      names += concat(names.empty() ? "" : " or ", name_of(capability));
    }
    return names;
  }

  void define(Instruction instruction) {
    definitions_.add(instruction);
    defined_.insert(instruction.result());
  }

  // Translators declare a graphics shader for the instructions on bits.
  void add_capability(uint32_t capability) {
    if (capability == SpvCapabilityShader) capability = SpvCapabilityBitInstructions;
    if (!foreign_.contains(capability)) definitions_.add(SpvOpCapability, {capability});
  }

  void add_global(Instruction global) {
    const SpvOp opcode = global.opcode();
    const bool is_known = spirv::is_known_opcode(opcode);
    const Id id = !is_known                           ? spirv::guessed_result(global, types_)
                  : opcode == SpvOpTypeForwardPointer ? global[1]
                                                      : global.result();
    const bool is_type = is_known ? spirv::is_type(global) : id != 0 && id == global[1];
    if (is_type) types_.insert(id);
    const auto need = needs_.find(id);
    // Signatures are made of these, and they can hold a stand-in.
    const bool is_compound = opcode == SpvOpTypePointer || opcode == SpvOpTypeForwardPointer ||
                             opcode == SpvOpTypeStruct || opcode == SpvOpTypeFunction;
    if (need == needs_.end() || (is_compound && !need->second.is_own)) {
      define(global);
    } else if (is_type) {
      definitions_.add(SpvOpTypeStruct, {id});
    }
  }

  void add_code(Instruction instruction) {
    const SpvOp opcode = instruction.opcode();
    if (opcode == SpvOpFunction) function_ = instruction[2];
    const auto need = needs_.find(function_);
    if (need == needs_.end() || opcode == SpvOpFunctionParameter || opcode == SpvOpFunctionEnd) {
      define(instruction);
    } else if (opcode == SpvOpFunction) {
      definitions_.add(opcode, {instruction[1], function_, 0, instruction[4]});
      defined_.insert(function_);
    } else if (opcode == SpvOpLabel && emptied_.insert(function_).second) {
      define(instruction);
      definitions_.add(SpvOpUnreachable, {});
      notes_.add(SpvOpDecorate, {function_, SpvDecorationUserSemantic},
                 spirv::encode(concat(spirv::needs_note, need->second.what)));
    }
  }

  void add_annotation(Instruction annotation, spirv::Writer& out) {
    const SpvOp opcode = annotation.opcode();
    const spirv::Anatomy& anatomy = dissector_.dissect(annotation);
    const bool lists_targets = opcode == SpvOpGroupDecorate;
    if (!lists_targets && !need_of(anatomy).empty()) return;
    std::vector<uint32_t> words(annotation.from(0).begin(), annotation.from(0).end());
    for (auto index = anatomy.uses.rbegin(); index != anatomy.uses.rend(); ++index) {
      if (defined_.contains(words[*index])) continue;
      if (!lists_targets || *index == anatomy.uses.front()) return;
      words.erase(words.begin() + *index);
    }
    out.add(Instruction(words));
  }

  spirv::Words module_;
  std::set<uint32_t> foreign_;
  std::unordered_map<Id, spirv::UnmetNeed> needs_;
  spirv::Dissector dissector_;
  spirv::Writer notes_;
  spirv::Writer definitions_;
  std::unordered_set<Id> types_;
  std::unordered_set<Id> defined_;
  std::unordered_set<Id> emptied_;
  Id function_ = 0;
};

}  // namespace

std::vector<uint32_t> without_foreign_parts(std::vector<uint32_t> module) {
  std::set<uint32_t> foreign;
  for (const Instruction instruction : spirv::instructions_of(module)) {
    if (instruction.opcode() == SpvOpCapability && !is_implemented(instruction[1])) {
      foreign.insert(instruction[1]);
    }
  }
  if (foreign.empty()) return module;
  return Pruning(module, std::move(foreign)).words();
}

}  // namespace trefoil::compiler
