#pragma once

// A pipe's memory: this header, a byte for each slot that counts how often it has been filled or
// emptied, and then the slots. All but the header's first three members start as zero.
//
// Each end has a position, with its lap round the ring in the upper half and its slot in the lower.
// A slot is free on lap n while its count is 2n, and full while it is 2n + 1. To reserve is to move
// the position past slots that are ready, and to commit is to raise their counts. So no work-item
// ever waits for another, and the two ends meet only at the slots.

#include <cstdint>

namespace trefoil::lower {

struct PipeHeader {
  uint32_t capacity = 0;
  uint32_t packet_size = 0;
  uint64_t first_packet = 0;  // In bytes from the start.
  alignas(128) uint64_t write_position = 0;
  alignas(128) uint64_t read_position = 0;
};

// The sum of a slot and a number of packets must fit 32 bits.
inline constexpr uint32_t most_pipe_packets = INT32_MAX;

}  // namespace trefoil::lower
