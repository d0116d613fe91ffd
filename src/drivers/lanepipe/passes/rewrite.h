#pragma once

#include "compiler/nir/nir_builder.h"

namespace trefoil::lanepipe {

// Calls `replace(builder, instruction)` with the cursor before each instruction. It returns the
// value to use instead, or null to leave the instruction alone. It must not add control flow.
template <typename Replace>
bool replace_values(nir_shader* shader, Replace replace) {
  const auto visit = [](nir_builder* b, nir_instr* instruction, void* data) {
    b->cursor = nir_before_instr(instruction);
    nir_def* value = (*static_cast<Replace*>(data))(b, instruction);
    if (value) nir_def_replace(nir_instr_def(instruction), value);
    return value != nullptr;
  };
  return nir_shader_instructions_pass(shader, visit, nir_metadata_control_flow, &replace);
}

inline nir_def* value_of(nir_builder* b, nir_scalar scalar) {
  return nir_channel(b, scalar.def, scalar.comp);
}

}  // namespace trefoil::lanepipe
