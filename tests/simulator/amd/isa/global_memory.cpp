// Memory by address, through buffer descriptors, as scratch, and for the scalar unit.

#include <cstring>

#include "simulator/amd/fault.h"
#include "simulator/amd/isa/accesses.h"
#include "simulator/amd/isa/buffer.h"
#include "simulator/amd/isa/operations.h"

namespace trefoil::simulator {
namespace {

using Bytes = std::span<std::byte>;

// The bytes of all lanes of one instruction, lane after lane.
struct LaneBytes {
  Bytes of(unsigned lane) { return Bytes(bytes).subspan(size_t{lane} * size, size); }

  unsigned size;
  std::array<std::byte, 64 * Transfer::most_bytes> bytes;
};

// Takes an instruction's accesses to the cache, with those of neighbours joined, which is quicker.
class JoinedAccesses {
 public:
  JoinedAccesses(Wave& wave, const Instruction& instruction, Use use)
      : wave_(wave), use_(use), coherent_(is_coherent(wave, instruction)) {}

  void add(uint64_t address, Bytes bytes) {
    if (address == address_ + bytes_.size() && bytes.data() == bytes_.data() + bytes_.size()) {
      bytes_ = {bytes_.data(), bytes_.size() + bytes.size()};
      return;
    }
    finish();
    address_ = address;
    bytes_ = bytes;
  }

  void finish() const {
    Cache& cache = wave_.unit->vector_cache;
    if (use_ == Use::read) {
      cache.load(*wave_.memory, address_, bytes_, coherent_);
    } else {
      cache.store(*wave_.memory, address_, bytes_);
    }
  }

 private:
  Wave& wave_;
  Use use_;
  bool coherent_;
  uint64_t address_ = 0;
  Bytes bytes_;
};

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
auto global_addresses(const Wave& wave, const Instruction& instruction, const Operand& vector) {
  const Operand& last = instruction.operands.back();
  const uint64_t base = read_scalar<uint64_t>(wave, last) + instruction.offset;
  return [&wave, base, index = vector.index, size = last.kind == Operand::Kind::none ? 8 : 4](
             unsigned lane) { return base + read_registers(wave, index, lane, size); };
}

const Operand& address_operand(const Instruction& instruction, Use use) {
  return instruction[use == Use::read];
}

void access_global(Wave& wave, const Instruction& instruction, LaneBytes& data, Use use) {
  const auto address_of = global_addresses(wave, instruction, address_operand(instruction, use));
  JoinedAccesses accesses(wave, instruction, use);
  for_each_bit(wave.active, [&](unsigned lane) { accesses.add(address_of(lane), data.of(lane)); });
  accesses.finish();
}

void access_scratch(Wave& wave, const Instruction& instruction, LaneBytes& data, Use use) {
  const Operand& vector = address_operand(instruction, use);
  const uint32_t base = instruction.offset + read_scalar<uint32_t>(wave, instruction[2]);
  for_each_bit(wave.active, [&](unsigned lane) {
    const uint32_t offset =
        base + (vector.kind == Operand::Kind::vector ? wave.vectors[vector.index][lane] : 0);
    access_private(wave, data.of(lane), use, [&](uint64_t skipped) {
      return wave.flat_scratch + scratch_place(wave, lane, offset + skipped);
    });
  });
}

// Each word is in range or not by itself.
void access_buffer(Wave& wave, const Instruction& instruction, LaneBytes& data, Use use) {
  const Buffer buffer(wave, instruction);
  if (buffer.is_private()) {
    return for_each_bit(wave.active, [&](unsigned lane) {
      access_private(wave, data.of(lane), use,
                     [&](unsigned skipped) { return *buffer.address(lane, skipped, 1); });
    });
  }
  const unsigned size = std::min(data.size, 4U);
  JoinedAccesses accesses(wave, instruction, use);
  for_each_bit(wave.active, [&](unsigned lane) {
    const auto start = buffer.address(lane, 0, size);
    if (start && buffer.address(lane, data.size - size, size))
      return accesses.add(*start, data.of(lane));
    for (unsigned done = 0; done < data.size; done += size) {
      const Bytes word = data.of(lane).subspan(done, size);
      if (const auto address = buffer.address(lane, done, size)) {
        accesses.add(*address, word);
      } else {
        std::ranges::fill(word, std::byte{0});
      }
    }
  });
  accesses.finish();
}

void add_by_both_names(Operations& operations, const std::string& start, const Names& names,
                       const decltype(Operation::run)& run) {
  operations.add(start + names.old, run);
  operations.add(start + names.now, run);
}

template <auto access>
void add_transfers(Operations& operations, const std::string& family, unsigned stored_operand) {
  for (const Transfer& kind : load_kinds()) {
    const auto load = [=](Wave& wave, const Instruction& instruction) {
      if (!wave.active) return;
      LaneBytes data;
      data.size = kind.size;
      access(wave, instruction, data, Use::read);
      const unsigned first = instruction[0].index;
      for_each_bit(wave.active, [&](unsigned lane) {
        kind.to_registers(wave, first, lane, data.of(lane).data());
      });
    };
    add_by_both_names(operations, family + "_load_", kind.names, load);
  }
  for (const Transfer& kind : store_kinds()) {
    const auto store = [=](Wave& wave, const Instruction& instruction) {
      if (!wave.active) return;
      LaneBytes data;
      data.size = kind.size;
      const unsigned first = instruction[stored_operand].index;
      for_each_bit(wave.active, [&](unsigned lane) {
        kind.from_registers(wave, first, lane, data.of(lane).data());
      });
      access(wave, instruction, data, Use::write);
    };
    add_by_both_names(operations, family + "_store_", kind.names, store);
  }
}

// With glc it has a destination, which takes the old value.
void run_atomic(Wave& wave, const Instruction& instruction, const Atomic& kind) {
  const bool returns = instruction.glc;
  const unsigned data = instruction[returns + 1].index;
  const auto address_of = global_addresses(wave, instruction, instruction[returns]);
  for_each_bit(wave.active, [&](unsigned lane) {
    const uint64_t address = address_of(lane);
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
