#include "simulator/amd/isa/buffer.h"

#include "sid.h"
#include "simulator/amd/fault.h"
#include "simulator/amd/isa/operands.h"

namespace trefoil::simulator {

Buffer::Buffer(const Wave& wave, const Instruction& instruction)
    : wave_(wave),
      instruction_(instruction),
      words_(&wave.scalars[instruction[2].index], 4),
      scalar_offset_(read_scalar<uint32_t>(wave, instruction[3])) {
  const bool swizzled = field(words_[1], wave.generation == Generation::rdna3 ? 30 : 31, 2);
  const unsigned lanes = 8 << G_008F0C_INDEX_STRIDE(words_[3]);
  if (swizzled != is_private() || (swizzled && lanes != wave.size)) {
    throw Fault("of the swizzled buffers only scratch is simulated");
  }
}

bool Buffer::is_private() const { return G_008F0C_ADD_TID_ENABLE(words_[3]); }

std::optional<uint64_t> Buffer::address(unsigned lane, unsigned skipped, unsigned size) const {
  const auto vector = [&](unsigned which) {
    return wave_.vectors[instruction_[1].index + which][lane];
  };
  const uint32_t index = instruction_.indexed ? vector(0) : 0;
  const uint32_t offset = instruction_.offset + skipped +
                          (instruction_.offset_in_vector ? vector(instruction_.indexed) : 0);
  const uint64_t base = join_words(words_[0], G_008F04_BASE_ADDRESS_HI(words_[1])) + scalar_offset_;
  if (is_private()) return base + scratch_place(wave_, lane, offset);

  const uint64_t stride = G_008F04_STRIDE(words_[1]);
  const uint32_t records = words_[2];
  const uint64_t end = uint64_t{offset} + (wave_.generation == Generation::rdna3 ? size : 1);
  bool outside = false;
  switch (G_008F0C_OOB_SELECT(words_[3])) {
    case V_008F0C_OOB_SELECT_STRUCTURED_WITH_OFFSET:
      outside = index >= records || end > stride;
      break;
    case V_008F0C_OOB_SELECT_STRUCTURED: outside = index >= records; break;
    case V_008F0C_OOB_SELECT_DISABLED: outside = records == 0; break;
    default: outside = end + scalar_offset_ > records;
  }
  if (outside) return std::nullopt;
  return base + index * stride + offset;
}

uint64_t scratch_place(const Wave& wave, unsigned lane, uint64_t offset) {
  const uint64_t place = (offset / 4 * wave.size + lane) * 4 + offset % 4;
  if (place >= wave.scratch_size) {
    throw Fault("byte ", offset, " is outside the ", wave.scratch_size / wave.size,
                " of a work-item's scratch");
  }
  return place;
}

}  // namespace trefoil::simulator
