#pragma once

// Reading SPIR-V that may be malformed, without its grammar. Every access throws BadInput instead
// of leaving the module.

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "compiler/spirv/spirv.h"

namespace trefoil::compiler {

inline constexpr size_t spirv_header_words = 5;

class InstructionView {
 public:
  explicit InstructionView(std::span<const uint32_t> words) : words_(words) {}

  SpvOp opcode() const { return static_cast<SpvOp>(words_.front() & SpvOpCodeMask); }
  size_t size() const { return words_.size(); }
  uint32_t operator[](size_t index) const;
  std::span<const uint32_t> from(size_t index) const;
  std::string text(size_t index) const;
  // The index of the first word after the string at `index`.
  size_t after_text(size_t index) const { return index + text(index).size() / 4 + 1; }

 private:
  std::span<const uint32_t> words_;
};

std::vector<InstructionView> instructions_of(std::span<const uint32_t> module);

}  // namespace trefoil::compiler
