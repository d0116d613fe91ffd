#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "simulator/amd/bits.h"
#include "simulator/amd/machine/cache.h"

namespace trefoil::simulator {

enum class Generation { rdna2, rdna3 };

template <typename Value>
using Lanes = std::array<Value, 64>;

// The scalar registers that have names.
enum : unsigned { vcc = 106, m0 = 124, exec = 126, scc = 128, scalar_count };

// Where a vector from other lanes is kept for one instruction. No shader can name it.
constexpr unsigned permuted_vector = 256;

struct Wave {
  enum class State { running, at_barrier, ended };

  // A register with one bit for each lane.
  uint64_t mask(unsigned first) const {
    return join_words(scalars[first], scalars[first + 1]) & low_bits(size);
  }

  Generation generation;
  unsigned size;
  State state;
  uint64_t next;    // The address of the instruction after the one that runs.
  uint64_t active;  // The lanes of the instruction that runs.
  unsigned denormal_mode;

  unsigned vector_count;
  // From here on, lane n and lane n + 32 of a register are the same storage.
  unsigned first_shared_vector;

  Memory* memory;
  ComputeUnit* unit;
  std::span<std::byte> local;
  uint64_t flat_scratch;
  uint64_t scratch_offset;  // Of this wave's part of the ring.
  uint64_t scratch_size;

  std::array<uint32_t, scalar_count> scalars;
  std::array<Lanes<uint32_t>, permuted_vector + 1> vectors;
};

}  // namespace trefoil::simulator
