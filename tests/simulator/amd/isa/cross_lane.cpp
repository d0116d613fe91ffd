// Operations that move values between lanes. DPP is a modifier, and not here.

#include "simulator/amd/fault.h"
#include "simulator/amd/isa/operations.h"

namespace trefoil::simulator {
namespace {

// Each active lane takes the value of lane from(lane), or zero if that one is not active.
template <typename From>
void gather(Wave& wave, const Instruction& instruction, const Operand& source, const From& from) {
  const auto values = read_lanes<uint32_t>(wave, source);
  Lanes<uint32_t> results{};
  for_each_bit(wave.active, [&](unsigned lane) {
    const unsigned other = from(lane);
    results[lane] = field(wave.active, other, 1) ? values[other] : 0;
  });
  write_lanes(wave, instruction, results);
}

// Within each row of 16 lanes, or from the row that is paired with it.
void permute_rows(Wave& wave, const Instruction& instruction, unsigned row_flip) {
  const bool reads_inactive = field(instruction.words[0], 11, 1);
  const bool missing_is_zero = field(instruction.words[0], 12, 1);
  const uint64_t selectors = join_words(read_scalar<uint32_t>(wave, instruction[2]),
                                        read_scalar<uint32_t>(wave, instruction[3]));
  const Lanes<uint32_t> values = wave.vectors[instruction[1].index];
  for_each_bit(wave.active, [&](unsigned lane) {
    const unsigned from = ((lane & ~15U) ^ row_flip) | field(selectors, 4 * (lane % 16), 4);
    uint32_t& result = wave.vectors[instruction[0].index][lane];
    if (reads_inactive || field(wave.active, from, 1)) {
      result = values[from];
    } else if (missing_is_zero) {
      result = 0;
    }
  });
}

unsigned swizzled_lane(unsigned pattern, unsigned lane) {
  if (pattern >= 0xe000) throw Fault("the swizzle for FFTs is not simulated");
  if (pattern >= 0xc000) {
    const unsigned fixed = field(pattern, 0, 5) | 32;
    const unsigned turn = field(pattern, 5, 5);
    const unsigned turned = field(pattern, 10, 1) ? lane - turn : lane + turn;
    return (lane & fixed) | (turned & ~fixed & 31);
  }
  if (pattern >= 0x8000) return (lane & ~3U) | field(pattern, 2 * (lane % 4), 2);
  return ((lane & (field(pattern, 0, 5) | 32)) | field(pattern, 5, 5)) ^ field(pattern, 10, 5);
}

void count_lanes_below(Wave& wave, const Instruction& instruction, unsigned first_lane) {
  const auto masks = read_lanes<uint32_t>(wave, instruction[1]);
  auto counts = read_lanes<uint32_t>(wave, instruction[2]);
  for_each_bit(wave.active, [&](unsigned lane) {
    counts[lane] += std::popcount(uint64_t{masks[lane]} << first_lane & low_bits(lane));
  });
  write_lanes(wave, instruction, counts);
}

}  // namespace

void add_cross_lane_operations(Operations& operations) {
  operations.add("v_readfirstlane_b32", [](Wave& wave, const Instruction& instruction) {
    const unsigned lane = wave.active ? std::countr_zero(wave.active) : 0;
    write_scalar(wave, instruction[0], read_lanes<uint32_t>(wave, instruction[1])[lane]);
  });
  operations.add("v_readlane_b32", [](Wave& wave, const Instruction& instruction) {
    const unsigned lane = read_scalar<uint32_t>(wave, instruction[2]) % wave.size;
    write_scalar(wave, instruction[0], wave.vectors[instruction[1].index][lane]);
  });
  operations.add("v_writelane_b32", [](Wave& wave, const Instruction& instruction) {
    const unsigned lane = read_scalar<uint32_t>(wave, instruction[2]) % wave.size;
    wave.vectors[instruction[0].index][lane] = read_scalar<uint32_t>(wave, instruction[1]);
  });
  operations.add("v_mbcnt_lo_u32_b32", [](Wave& wave, const Instruction& instruction) {
    count_lanes_below(wave, instruction, 0);
  });
  operations.add("v_mbcnt_hi_u32_b32", [](Wave& wave, const Instruction& instruction) {
    count_lanes_below(wave, instruction, 32);
  });
  operations.add("v_permlane16_b32", [](Wave& wave, const Instruction& instruction) {
    permute_rows(wave, instruction, 0);
  });
  operations.add("v_permlanex16_b32", [](Wave& wave, const Instruction& instruction) {
    permute_rows(wave, instruction, 16);
  });
  operations.add("v_permlane64_b32", [](Wave& wave, const Instruction& instruction) {
    if (wave.size == 32) return;
    Lanes<uint32_t> values = wave.vectors[instruction[1].index];
    std::rotate(values.begin(), values.begin() + 32, values.end());
    write_lanes(wave, instruction, values);
  });
  operations.add("ds_swizzle_b32", [](Wave& wave, const Instruction& instruction) {
    gather(wave, instruction, instruction[1],
           [&](unsigned lane) { return swizzled_lane(uint16_t(instruction.words[0]), lane); });
  });
  // Each half of a wave of 64 is by itself.
  operations.add("ds_bpermute_b32", [](Wave& wave, const Instruction& instruction) {
    const Lanes<uint32_t>& addresses = wave.vectors[instruction[1].index];
    gather(wave, instruction, instruction[2], [&](unsigned lane) {
      return (lane & 32) | field(addresses[lane] + uint16_t(instruction.words[0]), 2, 5);
    });
  });
}

}  // namespace trefoil::simulator
