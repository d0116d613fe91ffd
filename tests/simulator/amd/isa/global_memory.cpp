// Memory by address, through buffer descriptors, as scratch, and for the scalar unit.

#include <cstring>

#include "simulator/amd/fault.h"
#include "simulator/amd/isa/accesses.h"
#include "simulator/amd/isa/buffer.h"
#include "simulator/amd/isa/operations.h"

namespace trefoil::simulator {
namespace {

using Bytes = std::span<std::byte>;

void access_cached(Wave& wave, const Instruction& instruction, uint64_t address, Bytes bytes,
                   Use use) {
  Cache& cache = wave.unit->vector_cache;
  if (use == Use::read) {
    cache.load(*wave.memory, address, bytes, is_coherent(wave, instruction));
  } else {
    cache.store(*wave.memory, address, bytes);
  }
}

// No other wave can see it, so it needs no cache. locate(n) gives the address of the nth byte.
template <typename Locate>
void access_private(Wave& wave, Bytes bytes, Use use, const Locate& locate) {
  for (unsigned done = 0; done < bytes.size();) {
    const uint64_t address = locate(done);
    const Bytes part = bytes.subspan(done, std::min(bytes.size() - done, 4 - address % 4));
    const Bytes place = wave.memory->reach(address, part.size(), use);
    std::ranges::copy(use == Use::read ? place : part, (use == Use::read ? part : place).begin());
    done += part.size();
  }
}

// The last operand may have a base, to which the vector then adds 32 bits.
uint64_t global_address(const Wave& wave, const Instruction& instruction, const Operand& vector,
                        unsigned lane) {
  const Operand& base = instruction.operands.back();
  return read_scalar<uint64_t>(wave, base) + instruction.offset +
         read_registers(wave, vector.index, lane, base.kind == Operand::Kind::none ? 8 : 4);
}

const Operand& address_operand(const Instruction& instruction, Use use) {
  return instruction[use == Use::read];
}

void access_global(Wave& wave, const Instruction& instruction, unsigned lane, Bytes bytes,
                   Use use) {
  const uint64_t address =
      global_address(wave, instruction, address_operand(instruction, use), lane);
  access_cached(wave, instruction, address, bytes, use);
}

void access_scratch(Wave& wave, const Instruction& instruction, unsigned lane, Bytes bytes,
                    Use use) {
  const Operand& vector = address_operand(instruction, use);
  const uint32_t offset =
      instruction.offset + read_scalar<uint32_t>(wave, instruction[2]) +
      (vector.kind == Operand::Kind::vector ? wave.vectors[vector.index][lane] : 0);
  access_private(wave, bytes, use, [&](uint64_t skipped) {
    return wave.flat_scratch + scratch_place(wave, lane, offset + skipped);
  });
}

// Each word is in range or not by itself.
void access_buffer(Wave& wave, const Instruction& instruction, unsigned lane, Bytes bytes,
                   Use use) {
  const Buffer buffer(wave, instruction);
  if (buffer.is_private()) {
    return access_private(wave, bytes, use,
                          [&](unsigned skipped) { return *buffer.address(lane, skipped, 1); });
  }
  const unsigned size = std::min<size_t>(bytes.size(), 4);
  for (unsigned done = 0; done < bytes.size(); done += size) {
    if (const auto address = buffer.address(lane, done, size)) {
      access_cached(wave, instruction, *address, bytes.subspan(done, size), use);
    }
  }
}

void add_by_both_names(Operations& operations, const std::string& start, const Names& names,
                       const decltype(Operation::run)& run) {
  operations.add(start + names.old, run);
  operations.add(start + names.now, run);
}

template <auto access>
void add_transfers(Operations& operations, const std::string& family, unsigned stored_operand) {
  for (const Transfer& kind : load_kinds()) {
    add_by_both_names(operations, family + "_load_", kind.names,
                      [=](Wave& wave, const Instruction& instruction) {
                        for_each_bit(wave.active, [&](unsigned lane) {
                          std::array<std::byte, Transfer::most_bytes> bytes{};
                          access(wave, instruction, lane, Bytes(bytes).first(kind.size), Use::read);
                          kind.to_registers(wave, instruction[0].index, lane, bytes.data());
                        });
                      });
  }
  for (const Transfer& kind : store_kinds()) {
    add_by_both_names(
        operations, family + "_store_", kind.names,
        [=](Wave& wave, const Instruction& instruction) {
          for_each_bit(wave.active, [&](unsigned lane) {
            std::array<std::byte, Transfer::most_bytes> bytes{};
            kind.from_registers(wave, instruction[stored_operand].index, lane, bytes.data());
            access(wave, instruction, lane, Bytes(bytes).first(kind.size), Use::write);
          });
        });
  }
}

// With glc it has a destination, which takes the old value.
void run_atomic(Wave& wave, const Instruction& instruction, const Atomic& kind) {
  const bool returns = instruction.glc;
  const unsigned data = instruction[returns + 1].index;
  for_each_bit(wave.active, [&](unsigned lane) {
    const uint64_t address = global_address(wave, instruction, instruction[returns], lane);
    const uint64_t old =
        kind.apply(wave.unit->vector_cache.bypass(*wave.memory, address, kind.size),
                   read_registers(wave, data, lane, kind.size),
                   kind.compares ? read_registers(wave, data + kind.size / 4, lane, kind.size) : 0);
    if (returns) write_registers(wave, instruction[0].index, lane, kind.size, old);
  });
}

void load_scalars(Wave& wave, const Instruction& instruction, bool through_descriptor) {
  const uint32_t* source = &wave.scalars[instruction[1].index];
  const uint64_t base = join_words(source[0], field(source[1], 0, 16));
  const int64_t offset =
      instruction.offset + (instruction[2].kind == Operand::Kind::scalar
                                ? int64_t{read_scalar<uint32_t>(wave, instruction[2])}
                                : read_scalar<int32_t>(wave, instruction[2]));
  const uint64_t size =
      through_descriptor ? source[2] * std::max<uint64_t>(field(source[1], 16, 14), 1) : 0;
  std::array<uint32_t, 16> words{};
  for (unsigned word = 0; word < instruction[0].count; ++word) {
    const int64_t place = offset + 4 * word;
    if (through_descriptor && uint64_t(place & ~3) >= size) continue;
    wave.unit->scalar_cache.load(*wave.memory, (base + place) & ~uint64_t{3},
                                 std::as_writable_bytes(std::span(&words[word], 1)),
                                 is_coherent(wave, instruction));
  }
  std::copy_n(words.begin(), instruction[0].count, &wave.scalars[instruction[0].index]);
}

}  // namespace

void add_memory_operations(Operations& operations) {
  add_transfers<access_global>(operations, "global", 1);
  add_transfers<access_scratch>(operations, "scratch", 1);
  add_transfers<access_buffer>(operations, "buffer", 0);
  for (const Atomic& kind : atomic_kinds()) {
    add_by_both_names(
        operations, "global_atomic_", kind.names,
        [=](Wave& wave, const Instruction& instruction) { run_atomic(wave, instruction, kind); });
  }
  for (unsigned words = 1; words <= 16; words *= 2) {
    const Names names{words == 1 ? "dword" : concat("dwordx", words), "", concat("b", 32 * words)};
    for (const bool through_descriptor : {false, true}) {
      add_by_both_names(operations, through_descriptor ? "s_buffer_load_" : "s_load_", names,
                        [=](Wave& wave, const Instruction& instruction) {
                          load_scalars(wave, instruction, through_descriptor);
                        });
    }
  }
  operations.add("buffer_gl0_inv",
                 [](Wave& wave, const Instruction&) { wave.unit->vector_cache.invalidate(); });
  operations.add("s_dcache_inv",
                 [](Wave& wave, const Instruction&) { wave.unit->scalar_cache.invalidate(); });
  // One cache stands for both levels.
  operations.add("buffer_gl1_inv", [](Wave&, const Instruction&) {});
}

}  // namespace trefoil::simulator
