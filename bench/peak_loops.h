#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

// Loops that reach a core's limits, with the widest vectors that it has.
namespace trefoil::bench {

inline constexpr size_t multiply_adds_in_block = 12 * 16 * 64;

// Does `blocks` blocks of x = x * factor + addend, and returns how much all the x grew.
double multiply_add_blocks(size_t blocks, float factor, float addend);

// Modulo 2^32.
uint32_t sum_words(std::span<const uint32_t> words);

}  // namespace trefoil::bench
