#pragma once

// A stepped shader is one that a debugger follows line by line. No pass moves, copies or merges its
// statements, and two kinds of mark are among them. Both borrow an intrinsic that kernels never
// have, and that no pass removes.

#include "nir/positions.h"

namespace trefoil {

// The line of its position begins here.
inline constexpr nir_intrinsic_op step_intrinsic = nir_intrinsic_debug_break;
// Its source is the address of a variable, and its base an index into the SourceMap's.
inline constexpr nir_intrinsic_op variable_intrinsic = nir_intrinsic_store_preamble;
// The first of those hold the work-item's ids. They are seen from every function.
inline constexpr int id_variables = 3;

inline bool is_intrinsic(const nir_instr* instruction, nir_intrinsic_op operation) {
  return instruction->type == nir_instr_type_intrinsic &&
         nir_instr_as_intrinsic(instruction)->intrinsic == operation;
}

inline bool is_debugger_mark(const nir_instr* instruction) {
  return is_intrinsic(instruction, step_intrinsic) || is_intrinsic(instruction, variable_intrinsic);
}

}  // namespace trefoil
