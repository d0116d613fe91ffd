#pragma once

#include <bit>
#include <cstdint>

namespace trefoil::simulator {

constexpr uint64_t low_bits(unsigned count) {
  return count >= 64 ? ~uint64_t{0} : (uint64_t{1} << count) - 1;
}

constexpr uint64_t field(uint64_t value, unsigned first, unsigned width) {
  return value >> first & low_bits(width);
}

constexpr int64_t sign_extend(uint64_t value, unsigned width) {
  return width == 0 ? 0 : int64_t(value << (64 - width)) >> (64 - width);
}

constexpr uint64_t join_words(uint32_t low, uint32_t high) { return uint64_t{high} << 32 | low; }

constexpr uint64_t reverse_bits(uint64_t value, unsigned width) {
  uint64_t result = 0;
  for (unsigned bit = 0; bit < width; ++bit) result = result << 1 | field(value, bit, 1);
  return result;
}

// These three give -1 where there is no such bit.
template <typename Unsigned>
constexpr int32_t first_set_from_low(Unsigned value) {
  return value ? std::countr_zero(value) : -1;
}

template <typename Unsigned>
constexpr int32_t first_set_from_high(Unsigned value) {
  return value ? std::countl_zero(value) : -1;
}

template <typename Signed>
constexpr int32_t first_unlike_sign(Signed value) {
  return first_set_from_high(std::make_unsigned_t<Signed>(value < 0 ? ~value : value));
}

template <typename Visit>
void for_each_bit(uint64_t mask, const Visit& visit) {
  for (; mask != 0; mask &= mask - 1) visit(unsigned(std::countr_zero(mask)));
}

}  // namespace trefoil::simulator
