#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "simulator/amd/isa/instruction.h"

namespace trefoil::simulator {

// Where a byte of a lane's private memory lies in its wave's part of the scratch ring.
uint64_t scratch_place(const Wave& wave, unsigned lane, uint64_t offset);

// The descriptor in an instruction's third operand, with the instruction's way to address it.
class Buffer {
 public:
  Buffer(const Wave& wave, const Instruction& instruction);

  // Of `size` bytes, `skipped` bytes into a lane's access. None if that is out of range.
  std::optional<uint64_t> address(unsigned lane, unsigned skipped, unsigned size) const {
    const uint32_t index = indices_ ? (*indices_)[lane] : 0;
    const uint32_t offset = offset_ + skipped + (offsets_ ? (*offsets_)[lane] : 0);
    if (is_private_) return base_ + scratch_place(wave_, lane, offset);
    const int64_t end = int64_t{offset} + (wave_.generation == Generation::rdna3 ? size : 1);
    if (index >= index_limit_ || end > offset_limit_) return std::nullopt;
    return base_ + index * stride_ + offset;
  }
  // It interleaves the words of the lanes, as scratch does.
  bool is_private() const { return is_private_; }
  uint32_t last_word() const { return words_[3]; }

 private:
  const Wave& wave_;
  std::span<const uint32_t, 4> words_;
  uint32_t offset_;
  bool is_private_;
  const Lanes<uint32_t>* indices_ = nullptr;
  const Lanes<uint32_t>* offsets_ = nullptr;
  uint64_t base_;
  uint64_t stride_;
  int64_t index_limit_ = INT64_MAX;
  int64_t offset_limit_ = INT64_MAX;
};

// On RDNA 2 one of the two bits would pass only the nearest cache.
inline bool is_coherent(const Wave& wave, const Instruction& instruction) {
  return instruction.glc && (instruction.dlc || wave.generation == Generation::rdna3);
}

}  // namespace trefoil::simulator
