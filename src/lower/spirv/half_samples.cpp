#include "lower/spirv/half_samples.h"

#include <array>

namespace trefoil::lower {

bool rewrite_half_sample(Slice& slice, Instruction instruction) {
  if (instruction.opcode() != SpvOpImageSampleExplicitLod) return false;
  const Instruction type = slice.module().definition(instruction.result_type());
  const bool is_vector = type.opcode() == SpvOpTypeVector;
  const Instruction element = is_vector ? slice.module().definition(type[2]) : type;
  if (element.opcode() != SpvOpTypeFloat || element[2] != 16) return false;

  Id floats = slice.add_type(SpvOpTypeFloat, std::array{32U});
  if (is_vector) floats = slice.add_type(SpvOpTypeVector, std::array{floats, type[3]});
  const Id sample = slice.new_id();
  std::vector<uint32_t> operands{floats, sample};
  operands.insert(operands.end(), instruction.from(3).begin(), instruction.from(3).end());
  slice.emit(SpvOpImageSampleExplicitLod, operands);
  slice.emit(SpvOpFConvert, std::array{instruction.result_type(), instruction.result(), sample});
  return true;
}

}  // namespace trefoil::lower
