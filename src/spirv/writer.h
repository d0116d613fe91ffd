#pragma once

#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <vector>

#include "spirv/instruction.h"

namespace trefoil::spirv {

// The words of a module, or of a part of one, in the making.
class Writer {
 public:
  Writer() = default;
  // Starts with a module's header.
  Writer(uint32_t version, uint32_t generator, Id bound)
      : words_{SpvMagicNumber, version, generator, bound, 0} {}

  // Throws BadInput if the operands are more than an instruction can hold.
  void add(SpvOp opcode, std::initializer_list<uint32_t> operands, Words more_operands = {});
  void add(Instruction instruction) { add(instruction.opcode(), {}, instruction.from(1)); }
  void add(const Writer& part) { append(part.words_); }

  std::vector<uint32_t> words() && { return std::move(words_); }

 private:
  void append(Words words);

  std::vector<uint32_t> words_;
};

// A string as an operand.
std::vector<uint32_t> encode(std::string_view text);

}  // namespace trefoil::spirv
