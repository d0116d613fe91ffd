#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "simulator/amd/isa/instruction.h"

namespace trefoil::simulator {

// The descriptor in an instruction's third operand, with the instruction's way to address it.
class Buffer {
 public:
  Buffer(const Wave& wave, const Instruction& instruction);

  // Of `size` bytes, `skipped` bytes into a lane's access. None if that is out of range.
  std::optional<uint64_t> address(unsigned lane, unsigned skipped, unsigned size) const;
  // It interleaves the words of the lanes, as scratch does.
  bool is_private() const;
  uint32_t last_word() const { return words_[3]; }

 private:
  const Wave& wave_;
  const Instruction& instruction_;
  std::span<const uint32_t, 4> words_;
  uint32_t scalar_offset_;
};

// On RDNA 2 one of the two bits would pass only the nearest cache.
inline bool is_coherent(const Wave& wave, const Instruction& instruction) {
  return instruction.glc && (instruction.dlc || wave.generation == Generation::rdna3);
}

// Where a byte of a lane's private memory lies in its wave's part of the scratch ring.
uint64_t scratch_place(const Wave& wave, unsigned lane, uint64_t offset);

}  // namespace trefoil::simulator
