#pragma once

// What printf leaves in memory for the host to format: a header, then records of 32-bit words. A
// record holds its number of values, then the values, of which the first is the format's address.

#include <cstdint>

namespace trefoil::lower {

inline constexpr uint32_t printf_buffer_size = 4 << 20;

struct PrintfHeader {
  uint32_t next = sizeof(PrintfHeader);      // The offset of the next record.
  uint32_t first_lost = printf_buffer_size;  // That of the first one that did not fit.
};

// Followed by the components: two words for each of 64 bits, one word for each smaller one.
struct PrintfValue {
  uint16_t bit_size;
  uint16_t components;
};

}  // namespace trefoil::lower
