#pragma once

// Copies and fills in host memory. Large ones use all cores.

#include <cstddef>
#include <cstdint>
#include <span>

#include "device/rows.h"

namespace trefoil::gallium {

void copy_host(const Rows& rows);
void copy_host(std::byte* to, const std::byte* from, uint64_t size);
// The rows hold whole patterns.
void fill_host(const Rows& rows, std::span<const std::byte> pattern);

}  // namespace trefoil::gallium
