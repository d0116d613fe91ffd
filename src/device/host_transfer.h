#pragma once

// Copies and fills in host memory. Large ones use `most_threads`, or with zero all cores.

#include <cstddef>
#include <cstdint>
#include <span>

#include "device/rows.h"

namespace trefoil::device {

void copy_host(const Rows& rows, unsigned most_threads = 0);
void copy_host(std::byte* to, const std::byte* from, uint64_t size);
// The rows hold whole patterns.
void fill_host(const Rows& rows, std::span<const std::byte> pattern, unsigned most_threads = 0);

}  // namespace trefoil::device
