#include "simulator/amd/isa/buffer.h"

#include "sid.h"
#include "simulator/amd/fault.h"
#include "simulator/amd/isa/operands.h"

namespace trefoil::simulator {

Buffer::Buffer(const Wave& wave, const Instruction& instruction)
    : wave_(wave), words_(&wave.scalars[instruction[2].index], 4), offset_(instruction.offset) {
  is_private_ = G_008F0C_ADD_TID_ENABLE(words_[3]);
  const bool swizzled = field(words_[1], wave.generation == Generation::rdna3 ? 30 : 31, 2);
  const unsigned lanes = 8 << G_008F0C_INDEX_STRIDE(words_[3]);
  if (swizzled != is_private() || (swizzled && lanes != wave.size)) {
    throw Fault("of the swizzled buffers only scratch is simulated");
  }
  const unsigned first = instruction[1].index;
  if (instruction.indexed) indices_ = &wave.vectors[first];
  if (instruction.offset_in_vector) offsets_ = &wave.vectors[first + instruction.indexed];
  const uint32_t scalar_offset = read_scalar<uint32_t>(wave, instruction[3]);
  base_ = join_words(words_[0], G_008F04_BASE_ADDRESS_HI(words_[1])) + scalar_offset;
  stride_ = G_008F04_STRIDE(words_[1]);

  const uint32_t records = words_[2];
  switch (G_008F0C_OOB_SELECT(words_[3])) {
    case V_008F0C_OOB_SELECT_STRUCTURED_WITH_OFFSET: offset_limit_ = stride_; [[fallthrough]];
    case V_008F0C_OOB_SELECT_STRUCTURED: index_limit_ = records; break;
    case V_008F0C_OOB_SELECT_DISABLED: index_limit_ = records == 0 ? 0 : index_limit_; break;
    default: offset_limit_ = int64_t{records} - scalar_offset;
  }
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
