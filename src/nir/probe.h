#pragma once

// A probe is a call from a kernel to the host, which only lanepipe can make. It is made once for
// all the work-items that run together, so the code round it stays in vectors.

#include <array>
#include <cstdint>

struct nir_builder;
struct nir_def;
struct nir_instr;

namespace trefoil {

inline constexpr unsigned probe_operands = 3;

// What the lanes pass. Those that are not active have nothing in their columns.
struct ProbeLanes {
  static constexpr unsigned most = 64;

  std::array<std::array<uint64_t, most>, probe_operands> operands;
  std::array<uint64_t, most> results;
};

// Each probe has one of these in the argument block. `active` has a bit for each lane.
struct ProbeEntry {
  void (*answer)(const ProbeEntry& entry, ProbeLanes& lanes, uint64_t active) noexcept;
  void* context;
  uint64_t number;
};

// The operands and the result have 64 bits, and a null operand is not passed. A probe is `rare` if
// a correct kernel never comes to it.
nir_def* build_probe(nir_builder* b, uint32_t entry_offset, bool rare,
                     std::array<nir_def*, probe_operands> operands);

bool is_probe(const nir_instr* instruction);
bool is_rare_probe(const nir_instr* instruction);
uint32_t probe_entry_offset(const nir_instr* probe);

}  // namespace trefoil
