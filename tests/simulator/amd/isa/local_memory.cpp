// The local data share.

#include <cstring>

#include "simulator/amd/fault.h"
#include "simulator/amd/isa/accesses.h"
#include "simulator/amd/isa/operations.h"

namespace trefoil::simulator {
namespace {

// The hardware would drop such an access in silence.
std::byte* locate(const Wave& wave, uint32_t address, unsigned size) {
  if (uint64_t{address} + size > wave.local.size()) {
    throw Fault("byte ", address, " is outside the ", wave.local.size(), " of local memory");
  }
  return &wave.local[address];
}

uint32_t address_of(const Wave& wave, const Instruction& instruction, unsigned operand,
                    unsigned lane) {
  return wave.vectors[instruction[operand].index][lane] + uint16_t(instruction.words[0]);
}

void add_by_both_local_names(Operations& operations, std::string name,
                             const decltype(Operation::run)& run) {
  operations.add("ds_" + name, run);
  for (const auto& [old, now] :
       {std::pair<std::string, std::string>{"read2st64", "load_2addr_stride64"},
        {"write2st64", "store_2addr_stride64"},
        {"read2", "load_2addr"},
        {"write2", "store_2addr"},
        {"read", "load"},
        {"write", "store"},
        {"wrxchg", "storexchg"}}) {
    if (name.starts_with(old)) return operations.add("ds_" + name.replace(0, old.size(), now), run);
  }
}

// Two values, each at an offset of its own that counts `stride` values.
void add_pairs(Operations& operations, unsigned size, unsigned stride) {
  const Transfer kind{{}, size};
  const std::string end = concat(stride == 1 ? "2" : "2st64", "_b", 8 * size);
  const auto place = [=](const Wave& wave, const Instruction& instruction, uint32_t base,
                         unsigned which) {
    return locate(wave, base + field(instruction.words[0], 8 * which, 8) * stride * size, size);
  };
  add_by_both_local_names(operations, "read" + end,
                          [=](Wave& wave, const Instruction& instruction) {
                            for_each_bit(wave.active, [&](unsigned lane) {
                              const uint32_t base = wave.vectors[instruction[1].index][lane];
                              for (const unsigned which : {0, 1}) {
                                kind.to_registers(wave, instruction[0].index + which * size / 4,
                                                  lane, place(wave, instruction, base, which));
                              }
                            });
                          });
  add_by_both_local_names(operations, "write" + end,
                          [=](Wave& wave, const Instruction& instruction) {
                            for_each_bit(wave.active, [&](unsigned lane) {
                              const uint32_t base = wave.vectors[instruction[0].index][lane];
                              for (const unsigned which : {0, 1}) {
                                kind.from_registers(wave, instruction[1 + which].index, lane,
                                                    place(wave, instruction, base, which));
                              }
                            });
                          });
}

void add_atomic(Operations& operations, const Atomic& kind, std::string name, bool returns,
                bool compared_first) {
  if (returns) name.insert(name.rfind('_'), "_rtn");
  add_by_both_local_names(operations, name, [=](Wave& wave, const Instruction& instruction) {
    for_each_bit(wave.active, [&](unsigned lane) {
      const auto source = [&](unsigned which) {
        return read_registers(wave, instruction[returns + 1 + which].index, lane, kind.size);
      };
      const uint32_t address = address_of(wave, instruction, returns, lane);
      if (address % kind.size != 0) throw Fault("an atomic at byte ", address, " is not aligned");
      const uint64_t old = kind.apply(locate(wave, address, kind.size), source(compared_first),
                                      kind.compares ? source(!compared_first) : 0);
      if (returns) write_registers(wave, instruction[0].index, lane, kind.size, old);
    });
  });
}

// Adds the number of active lanes, or takes it away, and gives each lane the old count.
void count_lanes(Wave& wave, const Instruction& instruction, int sign) {
  if (!wave.active) return;
  std::byte* place = locate(wave, uint16_t(instruction.words[0]), 4);
  Lanes<uint32_t> old;
  std::memcpy(old.data(), place, 4);
  old.fill(old[0]);
  const uint32_t count = old[0] + sign * std::popcount(wave.active);
  std::memcpy(place, &count, 4);
  write_lanes(wave, instruction, old);
}

}  // namespace

void add_local_memory_operations(Operations& operations) {
  for (const Transfer& kind : load_kinds()) {
    add_by_both_local_names(
        operations, "read_" + kind.names.old_local,
        [=](Wave& wave, const Instruction& instruction) {
          for_each_bit(wave.active, [&](unsigned lane) {
            kind.to_registers(wave, instruction[0].index, lane,
                              locate(wave, address_of(wave, instruction, 1, lane), kind.size));
          });
        });
  }
  for (const Transfer& kind : store_kinds()) {
    add_by_both_local_names(
        operations, "write_" + kind.names.old_local,
        [=](Wave& wave, const Instruction& instruction) {
          for_each_bit(wave.active, [&](unsigned lane) {
            kind.from_registers(wave, instruction[1].index, lane,
                                locate(wave, address_of(wave, instruction, 0, lane), kind.size));
          });
        });
  }
  for (const unsigned size : {4, 8}) {
    for (const unsigned stride : {1, 64}) add_pairs(operations, size, stride);
  }
  operations.add("ds_append", [](Wave& wave, const Instruction& instruction) {
    count_lanes(wave, instruction, 1);
  });
  operations.add("ds_consume", [](Wave& wave, const Instruction& instruction) {
    count_lanes(wave, instruction, -1);
  });
  for (const Atomic& kind : atomic_kinds()) {
    for (const bool returns : {false, true}) {
      add_atomic(operations, kind, kind.names.old_local, returns, kind.compares);
      // RDNA 3 has the two values the other way round.
      if (kind.compares)
        add_atomic(operations, kind, concat("cmpstore_b", 8 * kind.size), returns, false);
    }
  }
}

}  // namespace trefoil::simulator
