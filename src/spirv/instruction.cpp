#include "spirv/instruction.h"

#include "program/module.h"

namespace trefoil::compiler {

uint32_t InstructionView::operator[](size_t index) const {
  from(index + 1);
  return words_[index];
}

std::span<const uint32_t> InstructionView::from(size_t index) const {
  if (index > words_.size()) throw BadInput("a SPIR-V instruction lacks an operand");
  return words_.subspan(index);
}

std::string InstructionView::text(size_t index) const {
  const std::string_view bytes = bytes_of(from(index));
  const size_t end = bytes.find('\0');
  if (end == std::string_view::npos) throw BadInput("a SPIR-V string has no end");
  return std::string(bytes.substr(0, end));
}

std::vector<InstructionView> instructions_of(std::span<const uint32_t> module) {
  if (module.size() < spirv_header_words || module[0] != SpvMagicNumber) {
    throw BadInput("the SPIR-V header is missing");
  }
  std::vector<InstructionView> instructions;
  for (auto rest = module.subspan(spirv_header_words); !rest.empty();) {
    const size_t size = rest.front() >> SpvWordCountShift;
    if (size == 0 || size > rest.size()) throw BadInput("a SPIR-V instruction is cut short");
    instructions.emplace_back(rest.first(size));
    rest = rest.subspan(size);
  }
  return instructions;
}

}  // namespace trefoil::compiler
