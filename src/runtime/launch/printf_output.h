#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace trefoil {

// A copy of memory that holds string literals, and where the kernel saw it.
struct StringTable {
  uint64_t address;
  std::span<const std::byte> bytes;
};

// Formats the records of lower/printf_buffer.h onto standard output. A kernel can have written
// anything there.
void print_records(std::span<const uint32_t> records, std::span<const StringTable> strings);

}  // namespace trefoil
