#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <random>
#include <vector>

#include "simulator/amd/isa/decoder.h"
#include "simulator/amd/machine/wave.h"

namespace trefoil::simulator {

// The shader registers, by their address in bytes.
class Registers {
 public:
  uint32_t& operator[](unsigned address) { return values_.at((address - first) / 4); }
  uint32_t operator[](unsigned address) const { return values_.at((address - first) / 4); }

  static constexpr unsigned first = 0xb000;

 private:
  std::array<uint32_t, 1024> values_{};
};

// What lasts from one submission to the next.
struct Gpu {
  Generation generation;
  unsigned shader_engines;
  std::minstd_rand random;

  Registers registers{};
  std::array<ComputeUnit, 4> units{};  // Fewer than a chip has, so that each meets many groups.
  Decoder narrow_decoder{generation, 32};
  Decoder wide_decoder{generation, 64};
  std::vector<std::unique_ptr<Wave>> idle_waves{};
  uint64_t instructions_left = 0;  // Until the watchdog ends the submission.
};

// Runs the groups of the shader that the registers describe. Throws Fault or Hang.
void dispatch(Gpu& gpu, Memory& memory, const std::array<uint32_t, 3>& groups, uint32_t initiator);

// Runs an indirect buffer of PM4 packets. Throws the same.
void run_commands(Gpu& gpu, Memory& memory, uint64_t address, uint64_t words);

// In the GPU's ticks of 10 ns.
uint64_t timestamp();

}  // namespace trefoil::simulator
