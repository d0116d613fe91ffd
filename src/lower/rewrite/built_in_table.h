#pragma once

#include <cstdint>
#include <string_view>

namespace trefoil::lower {

// An OpenCL.std instruction that the library defines.
struct BuiltIn {
  uint32_t opcode;
  std::string_view name;
  bool is_geometric = false;  // It takes whole vectors, and its name ends in their width.
};

const BuiltIn* find_built_in(uint32_t opcode);

}  // namespace trefoil::lower
