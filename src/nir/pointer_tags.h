#pragma once

#include <cstdint>

namespace trefoil {

// The top two bits of a pointer. Global and constant ones have two zeros there, or on a GPU two
// ones.
inline constexpr unsigned pointer_tag_shift = 62;
inline constexpr uint64_t local_pointer_tag = uint64_t{1} << pointer_tag_shift;
inline constexpr uint64_t private_pointer_tag = uint64_t{2} << pointer_tag_shift;

}  // namespace trefoil
