#pragma once

// Walks over a shader whose entry point is its only function.

#include "compiler/nir/nir.h"

namespace trefoil {

// `visit` may add instructions, and remove the one that it is given.
template <typename Visit>
void for_each_instruction(const nir_shader* shader, nir_instr_type type, const Visit& visit) {
  nir_foreach_block(block, nir_shader_get_entrypoint(shader)) {
    nir_foreach_instr_safe(instruction, block) {
      if (instruction->type == type) visit(instruction);
    }
  }
}

template <typename Visit>
void for_each_intrinsic(const nir_shader* shader, const Visit& visit) {
  for_each_instruction(shader, nir_instr_type_intrinsic,
                       [&](nir_instr* instruction) { visit(nir_instr_as_intrinsic(instruction)); });
}

}  // namespace trefoil
