#include "spirv/writer.h"

#include "util/bad_input.h"

namespace trefoil::spirv {

void Writer::add(SpvOp opcode, std::initializer_list<uint32_t> operands, Words more_operands) {
  const size_t size = 1 + operands.size() + more_operands.size();
  if (size > UINT16_MAX) throw BadInput("a SPIR-V instruction is over the limit of 65535 words");
  words_.push_back(size << SpvWordCountShift | opcode);
  append(operands);
  append(more_operands);
}

void Writer::append(Words words) {
  // With insert(), GCC 14 warns of an overflow that cannot happen.
  for (const uint32_t word : words) words_.push_back(word);
}

std::vector<uint32_t> encode(std::string_view text) {
  std::vector<uint32_t> words(text.size() / sizeof(uint32_t) + 1);
  text.copy(reinterpret_cast<char*>(words.data()), text.size());
  return words;
}

}  // namespace trefoil::spirv
