#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "spirv/instruction.h"
#include "spirv/qualifiers.h"

namespace trefoil::spirv {

// In a spelling, this stands for whatever may follow.
inline constexpr char unknown_mark = '?';
// How a struct with unknown members is spelled.
inline constexpr std::string_view opaque_spelling = "struct ?";

struct Type {
  SpvOp opcode = SpvOpTypeOpaque;
  uint64_t size = 0;  // By OpenCL C's layout rules.
  uint64_t alignment = 1;
  std::string spelling{opaque_spelling};  // Close to OpenCL C, but with no signedness.
  uint32_t element = 0;                   // Of a pointer, an array or a vector.
  SpvStorageClass storage = SpvStorageClassFunction;
  std::vector<uint32_t> signature;  // Of a function: the result type, then the parameter types.
  ImageShape image_shape = ImageShape::none;
  bool is_depth_image = false;
  AccessQualifier access = AccessQualifier::none;
};

// The types and integer constants of a module.
class TypeTable {
 public:
  // Takes every instruction, in the module's order.
  void add(Instruction instruction);

  // An unknown id gives an opaque type.
  const Type& operator[](uint32_t id) const;
  std::optional<uint64_t> constant(uint32_t id) const;

 private:
  std::optional<Type> read_type(Instruction instruction) const;
  Type read_struct(Instruction instruction) const;

  std::unordered_map<uint32_t, Type> types_;
  std::unordered_map<uint32_t, uint64_t> constants_;
  std::unordered_set<uint32_t> packed_;
  Type opaque_;
};

// The size of a block after an aligned object is added to it. Saturates far above any real size.
uint64_t size_with(uint64_t size, uint64_t object_size, uint64_t alignment);

}  // namespace trefoil::spirv
