#include "spirv/types.h"

#include <algorithm>
#include <bit>

#include "util/bad_input.h"
#include "util/concat.h"

namespace trefoil::spirv {
namespace {

constexpr uint64_t largest_size = uint64_t{1} << 60;
constexpr uint64_t pointer_size = 8;
// Nested structs would otherwise have spellings of exponential length.
constexpr size_t longest_spelling = 200;

Type scalar(uint32_t bits, bool is_float) {
  const uint64_t size = std::clamp<uint64_t>(bits / 8, 1, 8);
  const char* integer = size == 1 ? "char" : size == 2 ? "short" : size == 4 ? "int" : "long";
  const char* real = size == 2 ? "half" : size == 4 ? "float" : "double";
  return {.size = size, .alignment = size, .spelling = is_float ? real : integer};
}

Type handle(std::string spelling) {
  return {.size = pointer_size, .alignment = pointer_size, .spelling = std::move(spelling)};
}

const char* address_space(SpvStorageClass storage) {
  switch (storage) {
    case SpvStorageClassCrossWorkgroup: return "global ";
    case SpvStorageClassUniformConstant: return "constant ";
    case SpvStorageClassWorkgroup: return "local ";
    case SpvStorageClassGeneric: return "generic ";
    default: return "private ";
  }
}

Type pointer(Instruction instruction, uint32_t element, const Type& pointee) {
  const auto storage = static_cast<SpvStorageClass>(instruction[2] & 0xffff);
  Type type = handle(concat(address_space(storage), pointee.spelling, "*"));
  type.storage = storage;
  type.element = element;
  return type;
}

Type image(Instruction instruction) {
  const bool arrayed = instruction[5] != 0;
  const auto shaped = [&](ImageShape shape, std::string_view name) {
    const uint32_t access = instruction.size() > 9 ? instruction[9] : 0;
    const bool reads = access != SpvAccessQualifierWriteOnly;
    const bool writes = access != SpvAccessQualifierReadOnly;
    Type type = handle(concat(!writes ? "" : (reads ? "read_write " : "write_only "), name,
                              arrayed ? "_array" : "", instruction[4] == 1 ? "_depth_t" : "_t"));
    type.image_shape = shape;
    type.is_depth_image = instruction[4] == 1;
    type.access = !writes ? AccessQualifier::read_only
                          : (reads ? AccessQualifier::read_write : AccessQualifier::write_only);
    return type;
  };
  switch (instruction[3]) {
    case SpvDim1D:
      return shaped(arrayed ? ImageShape::image1d_array : ImageShape::image1d, "image1d");
    case SpvDim2D:
      return shaped(arrayed ? ImageShape::image2d_array : ImageShape::image2d, "image2d");
    case SpvDim3D: return shaped(ImageShape::image3d, "image3d");
    case SpvDimBuffer: return shaped(ImageShape::image1d_buffer, "image1d_buffer");
    default: throw BadInput("an image type has a dimensionality that OpenCL lacks");
  }
}

Type pipe(Instruction instruction) {
  const bool writes = instruction[2] == SpvAccessQualifierWriteOnly;
  Type type = handle(writes ? "write_only pipe" : "pipe");
  type.access = writes ? AccessQualifier::write_only : AccessQualifier::read_only;
  return type;
}

uint64_t times(uint64_t size, uint64_t count) {
  return size != 0 && count > largest_size / size ? largest_size : size * count;
}

}  // namespace

uint64_t size_with(uint64_t size, uint64_t object_size, uint64_t alignment) {
  return std::min((size + alignment - 1) / alignment * alignment + object_size, largest_size);
}

void TypeTable::add(Instruction instruction) {
  const SpvOp opcode = instruction.opcode();
  if (opcode == SpvOpDecorate && instruction[2] == SpvDecorationCPacked) {
    packed_.insert(instruction[1]);
  } else if (opcode == SpvOpConstant) {
    const uint64_t high = instruction.size() > 4 ? instruction[4] : 0;
    constants_[instruction[2]] = high << 32 | instruction[3];
  } else if (auto type = read_type(instruction)) {
    type->opcode = opcode;
    type->spelling.resize(std::min(type->spelling.size(), longest_spelling));
    types_[instruction[1]] = std::move(*type);
  }
}

const Type& TypeTable::operator[](uint32_t id) const {
  const auto found = types_.find(id);
  return found == types_.end() ? opaque_ : found->second;
}

std::optional<uint64_t> TypeTable::constant(uint32_t id) const {
  const auto found = constants_.find(id);
  return found == constants_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<Type> TypeTable::read_type(Instruction instruction) const {
  switch (instruction.opcode()) {
    case SpvOpTypeVoid: return Type{.spelling = "void"};
    case SpvOpTypeBool: return Type{.size = 1, .spelling = "bool"};
    case SpvOpTypeInt: return scalar(instruction[2], false);
    case SpvOpTypeFloat: return scalar(instruction[2], true);
    case SpvOpTypeVector: {
      const Type& element = (*this)[instruction[2]];
      const uint64_t size = times(element.size, std::bit_ceil(uint64_t{instruction[3]}));
      return Type{.size = size,
                  .alignment = std::max<uint64_t>(size, 1),
                  .spelling = concat(element.spelling, instruction[3]),
                  .element = instruction[2]};
    }
    case SpvOpTypeArray: {
      const Type& element = (*this)[instruction[2]];
      const uint64_t length = constant(instruction[3]).value_or(0);
      return Type{.size = times(element.size, length),
                  .alignment = element.alignment,
                  .spelling = concat(element.spelling, "[", length, "]"),
                  .element = instruction[2]};
    }
    case SpvOpTypeStruct: return read_struct(instruction);
    case SpvOpTypeForwardPointer: return pointer(instruction, 0, opaque_);
    case SpvOpTypePointer: return pointer(instruction, instruction[3], (*this)[instruction[3]]);
    case SpvOpTypeFunction: {
      const auto signature = instruction.from(2);
      return Type{.signature = {signature.begin(), signature.end()}};
    }
    case SpvOpTypeImage: return image(instruction);
    case SpvOpTypeSampler: return handle("sampler_t");
    case SpvOpTypeEvent: return handle("event_t");
    case SpvOpTypePipe: return pipe(instruction);
    case SpvOpTypeReserveId: return handle("reserve_id_t");
    case SpvOpTypeQueue: return handle("queue_t");
    case SpvOpTypeDeviceEvent: return handle("clk_event_t");
    default: return std::nullopt;
  }
}

Type TypeTable::read_struct(Instruction instruction) const {
  const bool packed = packed_.contains(instruction[1]);
  Type type;
  std::string members;
  for (const uint32_t id : instruction.from(2)) {
    const Type& member = (*this)[id];
    const uint64_t alignment = packed ? 1 : member.alignment;
    type.size = size_with(type.size, member.size, alignment);
    type.alignment = std::max(type.alignment, alignment);
    // What a member points to may be complete in one unit and opaque in another.
    members += concat(members.empty() ? "" : ", ",
                      member.spelling.ends_with('*') ? "pointer" : member.spelling);
  }
  type.size = size_with(type.size, 0, type.alignment);
  type.spelling = concat("struct {", members, "}");
  return type;
}

}  // namespace trefoil::spirv
