#include "simulator/amd/isa/instruction.h"

#include "simulator/amd/fault.h"

namespace trefoil::simulator {
namespace {

void permute(Wave& wave, const Permutation& permutation) {
  const uint64_t readable = permutation.reads_inactive ? low_bits(wave.size) : wave.active;
  wave.active &= permutation.written_lanes;
  for_each_bit(wave.active, [&](unsigned lane) {
    const int from = permutation.from[lane];
    const bool exists = from >= 0 && field(readable, from, 1);
    wave.vectors[permuted_vector][lane] = exists ? wave.vectors[permutation.source.index][from] : 0;
    if (!exists && !permutation.missing_is_zero) wave.active &= ~(uint64_t{1} << lane);
  });
}

void run_with_twin(Wave& wave, const Instruction& instruction) {
  Lanes<uint32_t>& destination = wave.vectors[instruction[0].index];
  Lanes<uint32_t> other = destination;
  instruction.operation->run(wave, instruction);
  std::swap(other, destination);
  instruction.twin->operation->run(wave, *instruction.twin);
  const uint32_t written = low_bits(instruction[0].width);
  for (unsigned lane = 0; lane < wave.size; ++lane) {
    destination[lane] = (destination[lane] & ~written) | (other[lane] & written);
  }
}

void share_between_halves(Wave& wave, const Operand& written) {
  if (written.kind != Operand::Kind::vector || written.index < wave.first_shared_vector) return;
  Lanes<uint32_t>& shared = wave.vectors[written.index];
  const uint64_t high = wave.active & ~low_bits(32);
  for (const uint64_t half : {high, wave.active & ~high & ~(high >> 32)}) {
    for_each_bit(half, [&](unsigned lane) { shared[lane ^ 32] = shared[lane]; });
  }
}

}  // namespace

void execute(Wave& wave, const Instruction& instruction) {
  if (instruction.vectors_needed > wave.vector_count) {
    throw Fault("the wave has only ", wave.vector_count, " vector registers");
  }
  wave.active = wave.mask(exec);
  if (instruction.permutation) permute(wave, *instruction.permutation);
  if (instruction.twin) {
    run_with_twin(wave, instruction);
  } else {
    instruction.operation->run(wave, instruction);
  }
  if (instruction.vectors_needed > wave.first_shared_vector) {
    share_between_halves(wave, instruction[0]);
  }
}

}  // namespace trefoil::simulator
