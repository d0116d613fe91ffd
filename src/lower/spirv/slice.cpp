#include "lower/spirv/slice.h"

#include <cstring>
#include <initializer_list>
#include <string>
#include <string_view>

namespace trefoil::lower::spirv {
namespace {

constexpr std::string_view stand_in_prefix = "stand-in ";

void append(std::vector<uint32_t>& out, Words words) {
  // With insert(), GCC 14 warns of an overflow that cannot happen.
  for (const uint32_t word : words) out.push_back(word);
}

void append(std::vector<uint32_t>& out, SpvOp opcode, std::initializer_list<uint32_t> first,
            Words rest = {}) {
  out.push_back((1 + first.size() + rest.size()) << SpvWordCountShift | opcode);
  append(out, first);
  append(out, rest);
}

std::vector<uint32_t> encode(std::string_view text) {
  std::vector<uint32_t> words(text.size() / sizeof(uint32_t) + 1);
  std::memcpy(words.data(), text.data(), text.size());
  return words;
}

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

}  // namespace

Slice::Slice(const Module& module, Id root, const Rewrite& rewrite)
    : module_(module), root_(root), bound_(module.bound()), kept_(module.bound()) {
  keep(root);
  while (!pending_.empty()) {
    const Id id = pending_.back();
    pending_.pop_back();
    const Instruction definition = module.definition(id);
    if (definition.opcode() == SpvOpFunction) {
      copy_function(id, rewrite);
    } else if (definition.opcode() != SpvOpVariable || !rewrite(*this, definition)) {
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

void Slice::copy_function(Id function, const Rewrite& rewrite) {
  for (Instruction instruction = module_.definition(function);; instruction = instruction.next()) {
    const SpvOp opcode = instruction.opcode();
    if (opcode == SpvOpLine || opcode == SpvOpNoLine) continue;
    if (!rewrite(*this, instruction)) {
      if (opcode == SpvOpFunctionCall) keep(instruction[3]);
      emit(opcode, instruction.from(1));
      if (const Id id = instruction.result()) decorated_.push_back(id);
    }
    if (opcode == SpvOpFunctionEnd) return;
  }
}

Id Slice::constant(uint32_t value) {
  if (integer_type_ == 0) {
    integer_type_ = new_id();
    append(new_globals_, SpvOpTypeInt, {integer_type_, 32, 0});
  }
  const Id id = new_id();
  append(new_globals_, SpvOpConstant, {integer_type_, id, value});
  return id;
}

void Slice::emit(SpvOp opcode, Words operands) {
  keep_globals(operands);
  append(functions_, opcode, {}, operands);
}

void Slice::add_stand_in(Id id, Expansion expansion) {
  append(annotations_, SpvOpName, {id}, encode(std::string(stand_in_prefix) + std::to_string(id)));
  expansions_.emplace(id, std::move(expansion));
}

void Slice::expand(Instruction instruction, Words operands, Expansion expansion) {
  const Id function = new_id();
  const Id function_type = new_id();
  const Id result_type = instruction.result_type();
  add_stand_in(function, std::move(expansion));
  append(annotations_, SpvOpDecorate,
         {function, SpvDecorationLinkageAttributes, 0, SpvLinkageTypeImport});

  std::vector<Id> types;
  append(declarations_, SpvOpFunction, {result_type, function, 0, function_type});
  for (const Id operand : operands) {
    types.push_back(module_.definition(operand).result_type());
    append(declarations_, SpvOpFunctionParameter, {types.back(), new_id()});
  }
  append(declarations_, SpvOpFunctionEnd, {});
  append(new_globals_, SpvOpTypeFunction, {function_type, result_type}, types);

  std::vector<uint32_t> call{result_type, instruction.result(), function};
  append(call, operands);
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
  std::vector<uint32_t> operands = encode(root_name);
  for (const Instruction global : module_.globals()) {
    if (global.opcode() == SpvOpVariable && global[3] == SpvStorageClassInput && kept_[global[2]]) {
      operands.push_back(global[2]);
    }
  }
  std::vector<uint32_t> entry_point;
  append(entry_point, SpvOpEntryPoint, {SpvExecutionModelKernel, root_}, operands);
  return assemble(entry_point);
}

std::vector<uint32_t> Slice::as_library() const {
  std::vector<uint32_t> name;
  append(name, SpvOpName, {root_}, encode(root_name));
  return assemble(name);
}

std::vector<uint32_t> Slice::assemble(Words entry_point) const {
  // From SPIR-V 1.4 on, Mesa would want every variable listed with the entry point.
  constexpr uint32_t version_1_3 = 0x10300;
  std::vector<uint32_t> out{SpvMagicNumber, version_1_3, 0, bound_, 0};
  for (const Instruction instruction : module_.preamble()) {
    // Mesa refuses the first, whose instructions are all expanded, and warns of the second.
    if (instruction.opcode() == SpvOpCapability &&
        (instruction[1] == SpvCapabilityBitInstructions ||
         instruction[1] == SpvCapabilityLinkage)) {
      continue;
    }
    append(out, instruction.from(0));
  }
  append(out, entry_point);
  append(out, annotations_);
  for (const Id id : decorated_) {
    if (module_.is_union(id)) append(out, SpvOpName, {id}, encode(union_prefix));
    for (const Instruction decoration : module_.decorations(id)) {
      if (matters_to_mesa(decoration)) append(out, SpvOpDecorate, {id}, decoration.from(2));
    }
  }
  for (const Instruction global : module_.globals()) {
    const Id id = global.opcode() == SpvOpTypeForwardPointer ? global[1] : global.result();
    if (!kept_[id]) continue;
    if (global.opcode() == SpvOpVariable) {
      append(out, SpvOpVariable, {global[1], id, storage_class_of(global)},
             expansions_.contains(id) ? Words() : global.from(4));
    } else {
      append(out, global.from(0));
    }
  }
  append(out, new_globals_);
  append(out, declarations_);
  append(out, functions_);
  return out;
}

}  // namespace trefoil::lower::spirv
