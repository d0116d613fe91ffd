#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace trefoil::lower {

// An OpenCL.std instruction that a library may define.
struct BuiltIn {
  uint32_t opcode;
  std::string_view name;
  bool is_in_mesa = false;    // Mesa's translation comes before libclc's.
  bool is_geometric = false;  // It takes whole vectors.
  // What relaxed math makes of it for float.
  std::optional<uint32_t> quick_form;
};

const BuiltIn* find_built_in(uint32_t opcode);

}  // namespace trefoil::lower
