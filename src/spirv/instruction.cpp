#include "spirv/instruction.h"

#include "util/bad_input.h"
#include "util/digest.h"

namespace trefoil::spirv {

uint32_t Instruction::operator[](size_t index) const {
  from(index + 1);
  return words_[index];
}

Words Instruction::from(size_t index) const {
  if (index > words_.size()) throw BadInput("a SPIR-V instruction lacks an operand");
  return words_.subspan(index);
}

std::string Instruction::text(size_t index) const {
  const std::string_view bytes = bytes_of(from(index));
  const size_t end = bytes.find('\0');
  if (end == std::string_view::npos) throw BadInput("a SPIR-V string has no end");
  return std::string(bytes.substr(0, end));
}

Id Instruction::result() const {
  bool has_result = false;
  bool has_type = false;
  SpvHasResultAndType(opcode(), &has_result, &has_type);
  return has_result ? (*this)[has_type ? 2 : 1] : 0;
}

Id Instruction::result_type() const {
  bool has_result = false;
  bool has_type = false;
  SpvHasResultAndType(opcode(), &has_result, &has_type);
  return has_type ? (*this)[1] : 0;
}

std::vector<Instruction> instructions_of(Words module) {
  if (module.size() < header_words || module[0] != SpvMagicNumber) {
    throw BadInput("the SPIR-V header is missing");
  }
  std::vector<Instruction> instructions;
  for (auto rest = module.subspan(header_words); !rest.empty();) {
    const size_t size = rest.front() >> SpvWordCountShift;
    if (size == 0 || size > rest.size()) throw BadInput("a SPIR-V instruction is cut short");
    instructions.emplace_back(rest.first(size));
    rest = rest.subspan(size);
  }
  return instructions;
}

}  // namespace trefoil::spirv
