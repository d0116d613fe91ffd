#include "simulator/amd/machine/cache.h"

#include <cstring>

#include "simulator/amd/fault.h"

namespace trefoil::simulator {

void Cache::load(Memory& memory, uint64_t address, std::span<std::byte> bytes, bool coherent) {
  for_each_piece(address, bytes.size(), [&](uint64_t start, uint64_t done, unsigned size) {
    const std::byte* host = memory.use(start, size, Use::read);
    const unsigned line = line_of(start);
    if (coherent || tags_[line] != tag_of(start)) {
      tags_[line] = tag_of(start);
      std::memcpy(lines_[line].data(), host - start % line_size, line_size);
    }
    std::memcpy(&bytes[done], &lines_[line][start % line_size], size);
  });
}

void Cache::store(Memory& memory, uint64_t address, std::span<const std::byte> bytes) {
  for_each_piece(address, bytes.size(), [&](uint64_t start, uint64_t done, unsigned size) {
    std::memcpy(memory.use(start, size, Use::write), &bytes[done], size);
    const unsigned line = line_of(start);
    if (tags_[line] == tag_of(start)) {
      std::memcpy(&lines_[line][start % line_size], &bytes[done], size);
    }
  });
}

std::byte* Cache::bypass(Memory& memory, uint64_t address, unsigned size) {
  if (address % size != 0) throw Fault("an atomic at ", hexadecimal(address), " is not aligned");
  if (tags_[line_of(address)] == tag_of(address)) tags_[line_of(address)] = 0;
  return memory.use(address, size, Use::write);
}

}  // namespace trefoil::simulator
