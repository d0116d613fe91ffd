#include "lower/spirv/slice.h"

#include <array>
#include <string>
#include <string_view>

#include "lower/spirv/straighten.h"
#include "spirv/blocks.h"

namespace trefoil::lower {
namespace {

constexpr std::string_view stand_in_prefix = "stand-in ";

// Mesa fails on some of the others, and none of them changes what a kernel does.
bool matters_to_mesa(Instruction decoration) {
  switch (decoration[2]) {
    case SpvDecorationCPacked:
    case SpvDecorationVolatile:
    case SpvDecorationSaturatedConversion:
    case SpvDecorationFuncParamAttr:
    case SpvDecorationFPRoundingMode:
    case SpvDecorationNoContraction:
    case SpvDecorationAlignment:
    case SpvDecorationNoSignedWrap:
    case SpvDecorationNoUnsignedWrap: return true;
    default: return false;
  }
}

// The words of a type or a constant that are literals would only drag in what is not needed.
Words references_of(Instruction global) {
  switch (global.opcode()) {
    case SpvOpConstant:
    case SpvOpSpecConstant:
    case SpvOpConstantSampler: return global.from(1).first(1);
    case SpvOpTypeInt:
    case SpvOpTypeFloat: return {};
    default: return global.from(1);
  }
}

bool is_collective(SpvOp opcode) {
  return opcode == SpvOpControlBarrier ||
         (opcode >= SpvOpGroupAsyncCopy && opcode <= SpvOpGroupSMax) ||
         (opcode >= SpvOpGroupReserveReadPipePackets && opcode <= SpvOpGroupCommitWritePipe) ||
         (opcode >= SpvOpGroupNonUniformElect && opcode <= SpvOpGroupNonUniformQuadSwap) ||
         (opcode >= SpvOpSubgroupShuffleINTEL && opcode <= SpvOpSubgroupImageBlockWriteINTEL) ||
         (opcode >= SpvOpGroupIMulKHR && opcode <= SpvOpGroupLogicalXorKHR) ||
         opcode == SpvOpGroupNonUniformRotateKHR;
}

}  // namespace

Slice::Slice(const spirv::ModuleIndex& module, Id root, Rewrite rewrite)
    : module_(module),
      rewrite_(std::move(rewrite)),
      root_(root),
      bound_(module.bound()),
      kept_(module.bound()) {
  keep(root);
  while (!pending_.empty()) {
    const Id id = pending_.back();
    pending_.pop_back();
    const Instruction definition = module.definition(id);
    if (definition.opcode() == SpvOpFunction) {
      copy_function(id);
    } else if (definition.opcode() != SpvOpVariable || !rewrite_(*this, definition)) {
      decorated_.push_back(id);
      keep_globals(references_of(definition));
    }
  }
}

void Slice::keep(Id id) {
  if (kept_[id]) return;
  kept_[id] = true;
  pending_.push_back(id);
}

// A literal that happens to equal an id keeps one global too many, which saves knowing the
// operands of every instruction. That is harmless except for a constant made from an address, which
// Mesa refuses even unused.
void Slice::keep_globals(Words words) {
  for (const uint32_t word : words) {
    if (!module_.is_global(word)) continue;
    if (!module_.holds_address(word) || module_.definition(word).opcode() == SpvOpVariable)
      keep(word);
  }
}

void Slice::copy_function(Id id) {
  const Instruction function = module_.definition(id);
  Instruction next = function;
  for (; next.opcode() != SpvOpLabel && next.opcode() != SpvOpFunctionEnd; next = next.next()) {
    copy(next);
  }
  if (next.opcode() == SpvOpLabel) graphs_.push_back(straighten(*this, function, next));
  emit(SpvOpFunctionEnd, {});
}

void Slice::copy(Instruction instruction) {
  if (rewrite_(*this, instruction) || is_line(instruction)) return;
  if (instruction.opcode() == SpvOpFunctionCall) keep(instruction[3]);
  emit(instruction.opcode(), instruction.from(1));
  if (const Id id = instruction.result()) decorated_.push_back(id);
}

bool Slice::converges(Instruction instruction) {
  if (instruction.opcode() != SpvOpFunctionCall) return is_collective(instruction.opcode());
  const auto [known, is_new] = converging_functions_.emplace(instruction[3], false);
  for (Instruction next = module_.definition(instruction[3]);
       is_new && !known->second && next.opcode() != SpvOpFunctionEnd; next = next.next()) {
    known->second = converges(next);
  }
  return known->second;
}

Id Slice::add_variable(Id type) {
  Id& pointer = private_pointers_[type];
  if (pointer == 0) {
    pointer = new_id();
    keep(type);
    new_globals_.add(SpvOpTypePointer, {pointer, SpvStorageClassFunction, type});
  }
  const Id variable = new_id();
  emit(SpvOpVariable, std::array<uint32_t, 3>{pointer, variable, SpvStorageClassFunction});
  return variable;
}

void Slice::end_block(Id selector) {
  const Id graph = constant(graphs_.size());
  call_mark(end_of_block_name, std::array{graph, selector == 0 ? graph : selector});
}

void Slice::call_mark(std::string_view name, Words arguments) {
  std::vector<Id> types;
  for (const Id argument : arguments) {
    // Those that the module lacks are from constant().
    types.push_back(argument < module_.bound() ? module_.definition(argument).result_type()
                                               : integer_type_);
  }
  Id& mark = marks_[{name, types}];
  if (mark == 0) {
    mark = declare_function(void_type(), types);
    annotations_.add(SpvOpName, {mark}, spirv::encode(name));
  }
  keep_globals(arguments);
  functions_.add(SpvOpFunctionCall, {void_type(), new_id(), mark}, arguments);
}

void Slice::name(Id variable, std::string_view name) {
  if (name.starts_with(stand_in_prefix) || expansions_.contains(variable)) return;
  annotations_.add(SpvOpName, {variable}, spirv::encode(name));
}

Id Slice::void_type() {
  if (void_type_ == 0) {
    void_type_ = new_id();
    new_globals_.add(SpvOpTypeVoid, {void_type_});
  }
  return void_type_;
}

Id Slice::declare_function(Id result_type, Words parameter_types) {
  const Id function = new_id();
  const Id function_type = new_id();
  annotations_.add(SpvOpDecorate,
                   {function, SpvDecorationLinkageAttributes, 0, SpvLinkageTypeImport});
  declarations_.add(SpvOpFunction, {result_type, function, 0, function_type});
  for (const Id type : parameter_types) {
    declarations_.add(SpvOpFunctionParameter, {type, new_id()});
  }
  declarations_.add(SpvOpFunctionEnd, {});
  keep_globals(parameter_types);
  new_globals_.add(SpvOpTypeFunction, {function_type, result_type}, parameter_types);
  return function;
}

Id Slice::constant(uint32_t value) {
  if (integer_type_ == 0) {
    integer_type_ = new_id();
    new_globals_.add(SpvOpTypeInt, {integer_type_, 32, 0});
  }
  const Id id = new_id();
  new_globals_.add(SpvOpConstant, {integer_type_, id, value});
  return id;
}

Id Slice::add_type(SpvOp opcode, Words operands) {
  const Id id = new_id();
  new_globals_.add(opcode, {id}, operands);
  return id;
}

void Slice::emit(SpvOp opcode, Words operands) {
  keep_globals(operands);
  functions_.add(opcode, {}, operands);
}

void Slice::add_stand_in(Id id, Expansion expansion) {
  annotations_.add(SpvOpName, {id},
                   spirv::encode(std::string(stand_in_prefix) + std::to_string(id)));
  expansions_.emplace(id, std::move(expansion));
}

void Slice::expand(Instruction instruction, Words operands, Expansion expansion) {
  const bool has_result = instruction.result() != 0;
  const Id result_type = has_result ? instruction.result_type() : void_type();
  std::vector<Id> types;
  for (const Id operand : operands) types.push_back(module_.definition(operand).result_type());
  const Id function = declare_function(result_type, types);
  add_stand_in(function, std::move(expansion));

  std::vector<uint32_t> call{result_type, has_result ? instruction.result() : new_id(), function};
  call.insert(call.end(), operands.begin(), operands.end());
  emit(SpvOpFunctionCall, call);
}

void Slice::expand_variable(Instruction variable, Expansion expansion) {
  keep(variable.result_type());
  add_stand_in(variable.result(), std::move(expansion));
}

const Expansion* Slice::expansion(const char* name) const {
  if (name == nullptr || !std::string_view(name).starts_with(stand_in_prefix)) return nullptr;
  return &expansions_.at(std::stoul(name + stand_in_prefix.size()));
}

std::vector<uint32_t> Slice::as_kernel() const {
  std::vector<uint32_t> operands = spirv::encode(root_name);
  for (const Instruction global : module_.globals()) {
    if (global.opcode() == SpvOpVariable && global[3] == SpvStorageClassInput && kept_[global[2]]) {
      operands.push_back(global[2]);
    }
  }
  spirv::Writer entry_point;
  entry_point.add(SpvOpEntryPoint, {SpvExecutionModelKernel, root_}, operands);
  return assemble(entry_point);
}

std::vector<uint32_t> Slice::as_library() const {
  spirv::Writer name;
  name.add(SpvOpName, {root_}, spirv::encode(root_name));
  return assemble(name);
}

std::vector<uint32_t> Slice::assemble(const spirv::Writer& entry_point) const {
  // From SPIR-V 1.4 on, Mesa would want every variable listed with the entry point.
  constexpr uint32_t version_1_3 = 0x10300;
  spirv::Writer out(version_1_3, 0, bound_);
  // Mesa needs no capability to be declared, and refuses some whose instructions are all expanded.
  for (const Instruction instruction : module_.preamble()) out.add(instruction);
  out.add(entry_point);
  out.add(annotations_);
  for (const Id id : decorated_) {
    for (const Instruction decoration : module_.decorations(id)) {
      if (matters_to_mesa(decoration)) out.add(SpvOpDecorate, {id}, decoration.from(2));
    }
  }
  for (const Instruction global : module_.globals()) {
    const Id id = global.opcode() == SpvOpTypeForwardPointer ? global[1] : global.result();
    if (!kept_[id]) continue;
    if (global.opcode() == SpvOpVariable) {
      out.add(SpvOpVariable, {global[1], id, spirv::storage_class_of(global)},
              expansions_.contains(id) ? Words() : global.from(4));
    } else if (spirv::is_handle_type(global.opcode())) {
      out.add(SpvOpTypeInt, {id, 64, 0});
    } else {
      out.add(global);
    }
  }
  out.add(new_globals_);
  out.add(declarations_);
  out.add(functions_);
  return std::move(out).words();
}

}  // namespace trefoil::lower
