#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string_view>
#include <vector>

#include "lower/flow/graph.h"
#include "spirv/module_index.h"
#include "spirv/writer.h"

struct glsl_type;
struct nir_builder;
struct nir_def;

namespace trefoil::lower {

using spirv::Id;
using spirv::Instruction;
using spirv::Words;

// Builds the NIR for something that Mesa is not left to translate. For an instruction it gets the
// operands and the result's type, and returns the result; both are null if it has none. For a
// variable it gets the variable's type, and returns a pointer.
using Expansion = std::function<nir_def*(nir_builder* b, std::span<nir_def* const> operands,
                                         const glsl_type* type)>;

inline bool is_line(Instruction instruction) {
  return instruction.opcode() == SpvOpLine || instruction.opcode() == SpvOpNoLine;
}

// A module of one function and all that it needs, so that the cost of translating a kernel does
// not depend on the rest of its program. What is expanded passes through Mesa as a stand-in: a
// call to an undefined function, or a variable with no initialiser.
class Slice {
 public:
  // Sees each instruction of a function, and each global variable. Returns true if it has put
  // something in the instruction's place.
  using Rewrite = std::function<bool(Slice&, Instruction)>;

  static constexpr const char* root_name = "root";
  static constexpr const char* end_of_block_name = "end of block";

  Slice(const spirv::ModuleIndex& module, Id root, Rewrite rewrite);

  const spirv::ModuleIndex& module() const { return module_; }

  // For rewrites.
  Id new_id() { return bound_++; }
  Id constant(uint32_t value);
  Id add_type(SpvOp opcode, Words operands);
  void emit(SpvOp opcode, Words operands);
  void expand(Instruction instruction, Words operands, Expansion expansion);
  void expand_variable(Instruction variable, Expansion expansion);
  // Calls an undefined function of that name, which must outlive the slice.
  void call_mark(std::string_view name, Words arguments);
  // Gives the variable that name in NIR.
  void name(Id variable, std::string_view name);

  // For straighten().
  void copy(Instruction instruction);
  // Whether work-items must execute it together.
  bool converges(Instruction instruction);
  Id add_variable(Id type);
  // Calls a function of `end_of_block_name` with the number of the graph and the value, if not
  // zero, on which the block branches.
  void end_block(Id selector);

  const flow::Graph& graph(size_t number) const { return graphs_[number]; }
  std::vector<uint32_t> as_kernel() const;
  std::vector<uint32_t> as_library() const;
  // Null unless `name` is a stand-in's.
  const Expansion* expansion(const char* name) const;

 private:
  void keep(Id id);
  void keep_globals(Words words);
  void copy_function(Id id);
  Id void_type();
  Id declare_function(Id result_type, Words parameter_types);
  void add_stand_in(Id id, Expansion expansion);
  std::vector<uint32_t> assemble(const spirv::Writer& entry_point) const;

  const spirv::ModuleIndex& module_;
  Rewrite rewrite_;
  Id root_;
  Id bound_;
  Id integer_type_ = 0;
  Id void_type_ = 0;
  std::map<Id, Id> private_pointers_;                                 // By the type pointed to.
  std::map<std::pair<std::string_view, std::vector<Id>>, Id> marks_;  // By name and types.
  std::map<Id, bool> converging_functions_;
  std::vector<flow::Graph> graphs_;
  std::vector<bool> kept_;
  std::vector<Id> pending_;
  std::vector<Id> decorated_;
  std::map<Id, Expansion> expansions_;
  spirv::Writer annotations_;
  spirv::Writer new_globals_;
  spirv::Writer declarations_;
  spirv::Writer functions_;
};

}  // namespace trefoil::lower
