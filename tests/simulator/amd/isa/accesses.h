#pragma once

// What the loads, stores and atomics of all kinds of memory have in common.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "simulator/amd/machine/wave.h"

namespace trefoil::simulator {

// The end of an opcode's name on RDNA 2, on RDNA 2 for local memory, and on RDNA 3.
struct Names {
  std::string old, old_local, now;
};

// How bytes in memory relate to a lane's registers.
struct Transfer {
  enum class Part { whole, low_half, high_half };

  void to_registers(Wave& wave, unsigned first, unsigned lane, const std::byte* bytes) const;
  void from_registers(const Wave& wave, unsigned first, unsigned lane, std::byte* bytes) const;

  static constexpr unsigned most_bytes = 16;

  Names names;
  unsigned size;
  bool is_signed = false;
  Part part = Part::whole;
};

std::vector<Transfer> load_kinds();
std::vector<Transfer> store_kinds();

struct Atomic {
  // Returns the old value.
  uint64_t apply(std::byte* place, uint64_t data, uint64_t compared) const;

  Names names;
  unsigned size;
  uint64_t (*function)(uint64_t old, uint64_t data, uint64_t compared, unsigned bits);
  bool compares = false;
};

std::vector<Atomic> atomic_kinds();

// One register, or two.
uint64_t read_registers(const Wave& wave, unsigned first, unsigned lane, unsigned size);
void write_registers(Wave& wave, unsigned first, unsigned lane, unsigned size, uint64_t value);

}  // namespace trefoil::simulator
