#pragma once

// Reading SPIR-V that may be malformed, without its grammar. Every access throws BadInput instead
// of leaving the module.

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "compiler/spirv/spirv.h"

namespace trefoil::spirv {

using Id = uint32_t;
using Words = std::span<const uint32_t>;

inline constexpr size_t header_words = 5;

// A view of one instruction. Word 0 holds the opcode, as in the specification's tables.
class Instruction {
 public:
  explicit Instruction(Words words) : words_(words) {}
  // These two are for a module that instructions_of() has accepted.
  static Instruction at(const uint32_t* first) {
    return Instruction({first, *first >> SpvWordCountShift});
  }
  Instruction next() const { return at(words_.data() + size()); }

  SpvOp opcode() const { return static_cast<SpvOp>(words_.front() & SpvOpCodeMask); }
  size_t size() const { return words_.size(); }
  uint32_t operator[](size_t index) const;
  Words from(size_t index) const;
  std::string text(size_t index) const;
  // The index of the first word after the string at `index`.
  size_t after_text(size_t index) const { return index + text(index).size() / 4 + 1; }

  // Zero if there is none.
  Id result() const;
  Id result_type() const;

 private:
  Words words_;
};

std::vector<Instruction> instructions_of(Words module);

}  // namespace trefoil::spirv
