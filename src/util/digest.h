#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <string_view>

namespace trefoil {

using Digest = std::array<uint8_t, 32>;

// BLAKE3 of the parts and their lengths, so that moving a boundary changes the digest.
Digest digest_of(std::initializer_list<std::string_view> parts);

// The bytes of a contiguous range, such as a vector or a Digest.
template <typename Range>
std::string_view bytes_of(const Range& range) {
  return {reinterpret_cast<const char*>(range.data()), range.size() * sizeof(*range.data())};
}

}  // namespace trefoil
