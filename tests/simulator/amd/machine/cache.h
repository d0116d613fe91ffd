#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "simulator/amd/machine/memory.h"

namespace trefoil::simulator {

// A compute unit's own cache. Stores go through it, and nothing that another unit stores reaches a
// line that it already holds.
class Cache {
 public:
  void invalidate() { tags_ = {}; }

  // A coherent load misses.
  void load(Memory& memory, uint64_t address, std::span<std::byte> bytes, bool coherent);
  void store(Memory& memory, uint64_t address, std::span<const std::byte> bytes);
  // Atomics work on memory itself.
  std::byte* bypass(Memory& memory, uint64_t address, unsigned size);

 private:
  static constexpr unsigned line_size = 128;
  static constexpr unsigned line_count = 256;

  static uint64_t tag_of(uint64_t address) { return address << 16 >> 16 | (line_size - 1); }
  static unsigned line_of(uint64_t address) { return address / line_size % line_count; }

  std::array<uint64_t, line_count> tags_{};
  std::array<std::array<std::byte, line_size>, line_count> lines_;
};

struct ComputeUnit {
  Cache vector_cache;
  Cache scalar_cache;  // Not even this unit's stores reach it.
};

}  // namespace trefoil::simulator
