#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>

#include "simulator/amd/isa/instruction.h"

namespace trefoil::simulator {

// Turns machine code into instructions, through LLVM's disassembler.
class Decoder {
 public:
  using Words = decltype(Instruction::words);

  Decoder(Generation generation, unsigned wave_size);

  // The instruction at the start of `words`. It lives until trim().
  const Instruction& decode(const Words& words);
  void trim();

 private:
  Instruction disassemble(const Words& words) const;

  Generation generation_;
  unsigned wave_size_;
  std::unique_ptr<void, void (*)(void*)> disassembler_;
  std::map<Words, Instruction> known_;
};

}  // namespace trefoil::simulator
