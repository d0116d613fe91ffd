#include "simulator/amd/isa/accesses.h"

#include <algorithm>
#include <cstring>

#include "util/concat.h"

namespace trefoil::simulator {
namespace {

using Part = Transfer::Part;

void add_whole_words(std::vector<Transfer>& kinds) {
  for (unsigned words = 1; words <= 4; ++words) {
    const std::string bits = concat("b", 32 * words);
    kinds.push_back({{words == 1 ? "dword" : concat("dwordx", words), bits, bits}, 4 * words});
  }
}

}  // namespace

void Transfer::to_registers(Wave& wave, unsigned first, unsigned lane,
                            const std::byte* bytes) const {
  for (unsigned word = 0; word < size / 4; ++word) {
    std::memcpy(&wave.vectors[first + word][lane], bytes + 4 * word, 4);
  }
  if (size >= 4) return;
  uint32_t value = uint32_t(bytes[0]) | (size == 2 ? uint32_t(bytes[1]) << 8 : 0);
  if (is_signed) value = sign_extend(value, 8 * size);
  uint32_t& result = wave.vectors[first][lane];
  result = part == Part::whole      ? value
           : part == Part::low_half ? (result & 0xffff0000) | (value & 0xffff)
                                    : (result & 0xffff) | value << 16;
}

void Transfer::from_registers(const Wave& wave, unsigned first, unsigned lane,
                              std::byte* bytes) const {
  for (unsigned word = 0; word < size / 4; ++word) {
    std::memcpy(bytes + 4 * word, &wave.vectors[first + word][lane], 4);
  }
  if (size >= 4) return;
  const uint32_t value = wave.vectors[first][lane] >> (part == Part::high_half ? 16 : 0);
  bytes[0] = std::byte(value);
  if (size == 2) bytes[1] = std::byte(value >> 8);
}

std::vector<Transfer> load_kinds() {
  std::vector<Transfer> kinds{
      {{"ubyte", "u8", "u8"}, 1},
      {{"sbyte", "i8", "i8"}, 1, true},
      {{"ushort", "u16", "u16"}, 2},
      {{"sshort", "i16", "i16"}, 2, true},
      {{"ubyte_d16", "u8_d16", "d16_u8"}, 1, false, Part::low_half},
      {{"sbyte_d16", "i8_d16", "d16_i8"}, 1, true, Part::low_half},
      {{"short_d16", "u16_d16", "d16_b16"}, 2, false, Part::low_half},
      {{"ubyte_d16_hi", "u8_d16_hi", "d16_hi_u8"}, 1, false, Part::high_half},
      {{"sbyte_d16_hi", "i8_d16_hi", "d16_hi_i8"}, 1, true, Part::high_half},
      {{"short_d16_hi", "u16_d16_hi", "d16_hi_b16"}, 2, false, Part::high_half},
  };
  add_whole_words(kinds);
  return kinds;
}

std::vector<Transfer> store_kinds() {
  std::vector<Transfer> kinds{
      {{"byte", "b8", "b8"}, 1},
      {{"short", "b16", "b16"}, 2},
      {{"byte_d16_hi", "b8_d16_hi", "d16_hi_b8"}, 1, false, Part::high_half},
      {{"short_d16_hi", "b16_d16_hi", "d16_hi_b16"}, 2, false, Part::high_half},
  };
  add_whole_words(kinds);
  return kinds;
}

uint64_t Atomic::apply(std::byte* place, uint64_t data, uint64_t compared) const {
  uint64_t old = 0;
  std::memcpy(&old, place, size);
  const uint64_t result = function(old, data, compared, 8 * size);
  std::memcpy(place, &result, size);
  return old;
}

std::vector<Atomic> atomic_kinds() {
  using Word = uint64_t;
  std::vector<Atomic> kinds;
  const auto add = [&](const std::string& old, const std::string& local, const std::string& now,
                       char type, decltype(Atomic::function) function) {
    for (const unsigned size : {4, 8}) {
      const std::string end = concat('_', type, 8 * size);
      kinds.push_back({{size == 4 ? old : old + "_x2", local + end, now + end},
                       size,
                       function,
                       old == "cmpswap"});
    }
  };
  add("swap", "wrxchg", "swap", 'b', [](Word, Word data, Word, unsigned) { return data; });
  add("cmpswap", "cmpst", "cmpswap", 'b',
      [](Word old, Word data, Word compared, unsigned) { return old == compared ? data : old; });
  add("add", "add", "add", 'u', [](Word old, Word data, Word, unsigned) { return old + data; });
  add("sub", "sub", "sub", 'u', [](Word old, Word data, Word, unsigned) { return old - data; });
  add("and", "and", "and", 'b', [](Word old, Word data, Word, unsigned) { return old & data; });
  add("or", "or", "or", 'b', [](Word old, Word data, Word, unsigned) { return old | data; });
  add("xor", "xor", "xor", 'b', [](Word old, Word data, Word, unsigned) { return old ^ data; });
  add("umin", "min", "min", 'u',
      [](Word old, Word data, Word, unsigned) { return std::min(old, data); });
  add("umax", "max", "max", 'u',
      [](Word old, Word data, Word, unsigned) { return std::max(old, data); });
  add("smin", "min", "min", 'i', [](Word old, Word data, Word, unsigned bits) {
    return sign_extend(old, bits) < sign_extend(data, bits) ? old : data;
  });
  add("smax", "max", "max", 'i', [](Word old, Word data, Word, unsigned bits) {
    return sign_extend(old, bits) > sign_extend(data, bits) ? old : data;
  });
  return kinds;
}

uint64_t read_registers(const Wave& wave, unsigned first, unsigned lane, unsigned size) {
  return join_words(wave.vectors[first][lane], size == 8 ? wave.vectors[first + 1][lane] : 0);
}

void write_registers(Wave& wave, unsigned first, unsigned lane, unsigned size, uint64_t value) {
  wave.vectors[first][lane] = value;
  if (size == 8) wave.vectors[first + 1][lane] = value >> 32;
}

}  // namespace trefoil::simulator
