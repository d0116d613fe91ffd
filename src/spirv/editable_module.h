#pragma once

// A SPIR-V module taken apart for editing.

#include <llvm/ADT/SmallVector.h>

#include <array>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "spirv/instruction.h"

namespace trefoil::spirv {

struct EditableInstruction {
  llvm::SmallVector<uint32_t, 6> words;  // The first holds only the opcode.
  llvm::SmallVector<uint32_t, 4>
      uses;                   // The indices of the words that are ids, but for the result.
  uint16_t result_index = 0;  // Zero if it has no result.

  // An instruction of literal operands, which append_id() and append_text() can extend.
  static EditableInstruction make(SpvOp opcode, std::initializer_list<uint32_t> literals = {});
  // The caller appends the operands.
  static EditableInstruction make_value(SpvOp opcode, uint32_t type, uint32_t result);
  EditableInstruction& append_id(uint32_t id);
  EditableInstruction& append_text(std::string_view text);

  Instruction view() const { return Instruction({words.data(), words.size()}); }
  SpvOp opcode() const { return static_cast<SpvOp>(words[0]); }
  uint32_t result() const { return result_index == 0 ? 0 : words[result_index]; }
  uint32_t operator[](size_t index) const { return view()[index]; }
  bool is_decoration(SpvDecoration decoration) const {
    return opcode() == SpvOpDecorate && (*this)[2] == decoration;
  }
};

using Section = std::vector<EditableInstruction>;

// The first place in a function after its variables. What is there reaches all its blocks.
Section::iterator start_of_code(Section& function);

struct LinkageAttributes {
  std::string name;
  uint32_t type = SpvLinkageTypeExport;
};

struct EditableModule {
  uint32_t version = 0;
  uint32_t bound = 1;
  Section capabilities;
  Section extensions;
  Section instruction_sets;
  Section memory_model;
  Section entry_points;
  Section execution_modes;
  Section strings;
  Section names;
  Section decorations;
  Section globals;                 // Types, constants and variables.
  std::vector<Section> functions;  // Each from OpFunction to OpFunctionEnd.

  // Drops OpSource and its like, which nothing reads. A constant that is continued becomes one
  // long instruction, until it is assembled. Throws BadInput.
  static EditableModule parse(std::span<const uint32_t> words);
  std::vector<uint32_t> assemble() const;

  // The sections before the functions, in order.
  static constexpr std::array sections{
      &EditableModule::capabilities,     &EditableModule::extensions,
      &EditableModule::instruction_sets, &EditableModule::memory_model,
      &EditableModule::entry_points,     &EditableModule::execution_modes,
      &EditableModule::strings,          &EditableModule::names,
      &EditableModule::decorations,      &EditableModule::globals};

  template <typename Function>
  void for_each_list(Function function) {
    for (const auto section : sections) function(this->*section);
    for (Section& body : functions) function(body);
  }

  void require_capability(SpvCapability capability);
  void require_extension(std::string_view name);
  void declare_extensions();  // Those of its capabilities.
  // The id of that type, which is added if there is none.
  uint32_t require_type(SpvOp opcode, std::initializer_list<uint32_t> operands);
  uint32_t add_string(std::string_view text);
  // By id. Built-in variables are left out, though they are imported too.
  std::unordered_map<uint32_t, LinkageAttributes> linkages() const;
};

}  // namespace trefoil::spirv
