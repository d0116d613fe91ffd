#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string_view>
#include <vector>

#include "compiler/spirv/spirv.h"

namespace trefoil::device::vulkan {

using Id = uint32_t;
using Words = std::vector<uint32_t>;

// What an instruction takes a value's bits for.
enum class Kind { boolean, natural, integer, real };

// A SPIR-V module with one compute shader. Its parts may be given in any order, but for the code.
class Module {
 public:
  explicit Module(uint32_t version) : version_(version) {}

  Id new_id() { return next_id_++; }
  void require(SpvCapability capability, std::string_view extension = {});
  void execution_mode(SpvExecutionMode mode, const Words& operands);
  void decorate(Id target, SpvDecoration decoration, const Words& operands = {});
  void decorate_member(Id type, uint32_t member, SpvDecoration decoration,
                       const Words& operands = {});

  // The same operands give the same type.
  Id type(SpvOp opcode, const Words& operands);
  // One that can have decorations of its own.
  Id new_type(SpvOp opcode, const Words& operands);
  Id type(Kind kind, unsigned bit_size, unsigned components = 1);
  bool has_float(unsigned bit_size) const { return declared_.contains({bit_size, SpvOpTypeFloat}); }
  Id pointer_type(SpvStorageClass storage, Id pointee) {
    return type(SpvOpTypePointer, {storage, pointee});
  }
  Id constant(Kind kind, unsigned bit_size, uint64_t bits);
  Id number(uint32_t value) { return constant(Kind::natural, 32, value); }
  Id variable(SpvStorageClass storage, Id pointee);

  // These append to the code.
  Id value(SpvOp opcode, Id type, const Words& operands);
  Id standard_function(uint32_t function, Id type, const Words& operands);  // Of GLSL.std.450.
  void statement(SpvOp opcode, const Words& operands);

  Words finish(SpvAddressingModel addressing, SpvMemoryModel memory);

 private:
  static constexpr Id entry_point = 1;
  static constexpr Id standard_functions = 2;

  uint32_t version_;
  Id next_id_ = 3;
  std::set<SpvCapability> capabilities_{SpvCapabilityShader};
  std::set<std::string_view> extensions_;
  std::map<Words, Id> declared_;  // Types and constants, by opcode and operands.
  Words interface_, modes_, decorations_, declarations_, locals_, code_;
};

}  // namespace trefoil::device::vulkan
