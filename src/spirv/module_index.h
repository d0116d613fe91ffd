#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "spirv/instruction.h"

namespace trefoil::spirv {

// The constants and variables that a global constant or an initialiser is made from.
Words parts_of(Instruction global);

// Clang leaves the constant rows of an initialiser such as `{{1, 2, 3, 4, 5}, {x}}` among the
// globals but in private memory, where Mesa can hold no global. They count as constant memory.
uint32_t storage_class_of(Instruction global_variable);

// An index of a valid module, whose words must outlive it.
class ModuleIndex {
 public:
  explicit ModuleIndex(Words words);

  Id bound() const { return static_cast<Id>(positions_.size()); }
  // Extensions, instruction sets and the memory model.
  const std::vector<Instruction>& preamble() const { return preamble_; }
  // Types, constants and variables, each after those that it uses.
  const std::vector<Instruction>& globals() const { return globals_; }
  const std::vector<Instruction>& execution_modes() const { return execution_modes_; }
  const std::vector<Instruction>& names() const { return names_; }
  // An executable has some only if it has positions.
  const std::vector<Instruction>& strings() const { return strings_; }

  std::optional<Id> entry_point(std::string_view name) const;
  std::optional<Id> exported(std::string_view name) const;

  bool is_global(Id id) const;
  // Whether it is a global variable, or a constant made from the address of one.
  bool holds_address(Id id) const { return addresses_.contains(id); }
  // The rest of a constant that is too long for one instruction.
  std::span<const Instruction> continuations(Id id) const;
  // Whether it is such a constant, or a global that is made from one. Mesa cannot read those.
  bool is_continued(Id id) const { return continued_.contains(id); }
  Instruction definition(Id id) const { return Instruction::at(&words_[positions_[id]]); }
  Instruction type_of(Id id) const { return definition(definition(id).result_type()); }
  std::optional<uint64_t> integer_constant(Id id) const;
  // The number of an OpenCL.std instruction.
  std::optional<uint32_t> opencl_instruction(Instruction instruction) const;

  // Those of a decoration group count as its targets'.
  std::span<const Instruction> decorations(Id id) const;
  std::optional<Instruction> decoration(Id id, SpvDecoration kind) const;

 private:
  void index_declaration(Instruction instruction);
  void index_global(Instruction global);

  Words words_;
  std::vector<uint32_t> positions_;  // By id.
  size_t first_function_ = 0;
  Id opencl_set_ = 0;
  std::vector<Instruction> preamble_;
  std::vector<Instruction> globals_;
  std::vector<Instruction> execution_modes_;
  std::vector<Instruction> names_;
  std::vector<Instruction> strings_;
  std::unordered_set<Id> addresses_;
  std::unordered_set<Id> continued_;
  std::unordered_map<Id, std::vector<Instruction>> continuations_;
  std::map<std::string, Id, std::less<>> entry_points_;
  std::map<std::string, Id, std::less<>> exports_;
  std::unordered_map<Id, std::vector<Instruction>> decorations_;
};

}  // namespace trefoil::spirv
