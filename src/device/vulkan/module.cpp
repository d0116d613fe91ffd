#include "device/vulkan/module.h"

#include <cstring>

#include "util/u_math.h"

namespace trefoil::device::vulkan {
namespace {

void append(Words& section, SpvOp opcode, const Words& first, const Words& rest = {}) {
  section.push_back((1 + first.size() + rest.size()) << SpvWordCountShift | opcode);
  section.insert(section.end(), first.begin(), first.end());
  section.insert(section.end(), rest.begin(), rest.end());
}

Words words_of(std::string_view text) {
  Words words(text.size() / sizeof(uint32_t) + 1);
  std::memcpy(words.data(), text.data(), text.size());
  return words;
}

}  // namespace

void Module::require(SpvCapability capability, std::string_view extension) {
  capabilities_.insert(capability);
  if (!extension.empty()) extensions_.insert(extension);
}

void Module::execution_mode(SpvExecutionMode mode, const Words& operands) {
  append(modes_, SpvOpExecutionMode, {entry_point, mode}, operands);
}

void Module::decorate(Id target, SpvDecoration decoration, const Words& operands) {
  append(decorations_, SpvOpDecorate, {target, decoration}, operands);
}

void Module::decorate_member(Id type, uint32_t member, SpvDecoration decoration,
                             const Words& operands) {
  append(decorations_, SpvOpMemberDecorate, {type, member, decoration}, operands);
}

Id Module::type(SpvOp opcode, const Words& operands) {
  Words key = operands;
  key.push_back(opcode);
  Id& id = declared_[std::move(key)];
  if (id == 0) id = new_type(opcode, operands);
  return id;
}

Id Module::new_type(SpvOp opcode, const Words& operands) {
  const Id id = new_id();
  append(declarations_, opcode, {id}, operands);
  return id;
}

Id Module::type(Kind kind, unsigned bit_size, unsigned components) {
  Id scalar = 0;
  if (bit_size == 1) {
    scalar = type(SpvOpTypeBool, {});
  } else if (kind == Kind::real) {
    if (bit_size != 32) require(bit_size == 16 ? SpvCapabilityFloat16 : SpvCapabilityFloat64);
    scalar = type(SpvOpTypeFloat, {bit_size});
  } else {
    if (bit_size < 32) require(bit_size == 8 ? SpvCapabilityInt8 : SpvCapabilityInt16);
    if (bit_size == 64) require(SpvCapabilityInt64);
    scalar = type(SpvOpTypeInt, {bit_size, kind == Kind::integer});
  }
  return components == 1 ? scalar : type(SpvOpTypeVector, {scalar, components});
}

Id Module::constant(Kind kind, unsigned bit_size, uint64_t bits) {
  bits &= u_uintN_max(bit_size);
  if (kind == Kind::integer) bits = util_sign_extend(bits, bit_size);
  SpvOp opcode = SpvOpConstant;
  Words literal{uint32_t(bits)};
  if (bit_size == 64) literal.push_back(bits >> 32);
  if (bit_size == 1) {
    opcode = bits ? SpvOpConstantTrue : SpvOpConstantFalse;
    literal.clear();
  }
  const Id its_type = type(kind, bit_size);
  Words key = literal;
  key.insert(key.end(), {its_type, opcode});
  Id& id = declared_[std::move(key)];
  if (id == 0) append(declarations_, opcode, {its_type, id = new_id()}, literal);
  return id;
}

Id Module::variable(SpvStorageClass storage, Id pointee) {
  const Id pointer = pointer_type(storage, pointee);
  const Id id = new_id();
  const bool is_local = storage == SpvStorageClassFunction;
  append(is_local ? locals_ : declarations_, SpvOpVariable, {pointer, id, storage});
  if (storage == SpvStorageClassInput || (!is_local && version_ >= 0x10400)) {
    interface_.push_back(id);
  }
  return id;
}

Id Module::value(SpvOp opcode, Id type, const Words& operands) {
  const Id id = new_id();
  append(code_, opcode, {type, id}, operands);
  return id;
}

Id Module::standard_function(uint32_t function, Id type, const Words& operands) {
  const Id id = new_id();
  append(code_, SpvOpExtInst, {type, id, standard_functions, function}, operands);
  return id;
}

void Module::statement(SpvOp opcode, const Words& operands) { append(code_, opcode, operands); }

Words Module::finish(SpvAddressingModel addressing, SpvMemoryModel memory) {
  const Id nothing = type(SpvOpTypeVoid, {});
  const Id signature = type(SpvOpTypeFunction, {nothing});
  const Id first_label = new_id();
  Words words{SpvMagicNumber, version_, 0, next_id_, 0};
  const auto add = [&](const Words& section) {
    words.insert(words.end(), section.begin(), section.end());
  };
  for (const SpvCapability capability : capabilities_) append(words, SpvOpCapability, {capability});
  for (const std::string_view name : extensions_) append(words, SpvOpExtension, words_of(name));
  append(words, SpvOpExtInstImport, {standard_functions}, words_of("GLSL.std.450"));
  append(words, SpvOpMemoryModel, {addressing, memory});
  Words entry = words_of("main");
  entry.insert(entry.end(), interface_.begin(), interface_.end());
  append(words, SpvOpEntryPoint, {SpvExecutionModelGLCompute, entry_point}, entry);
  add(modes_);
  add(decorations_);
  add(declarations_);
  append(words, SpvOpFunction, {nothing, entry_point, SpvFunctionControlMaskNone, signature});
  append(words, SpvOpLabel, {first_label});
  add(locals_);
  add(code_);
  append(words, SpvOpFunctionEnd, {});
  return words;
}

}  // namespace trefoil::device::vulkan
