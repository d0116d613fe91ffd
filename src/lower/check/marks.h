#pragma once

// What mark_for_checks() leaves in a shader.

#include <optional>

#include "lower/check/instrumenter.h"

namespace trefoil::lower {

// A pin stands where a private variable's life begins, and keeps the variable in memory. Null for
// any other instruction.
nir_variable* pinned_by(const nir_instr* instruction);

// The address of a variable in the program's storage.
struct StoredAddress {
  uint32_t offset = 0;
  uint32_t size = 0;
  bool read_only = false;
};
std::optional<StoredAddress> as_stored_address(const nir_instr* instruction);

// A value that stands for what a variable in registers holds before it is written. Gives its
// source.
std::optional<uint32_t> as_unwritten_value(const nir_instr* instruction);

// Puts into registers each private variable that needs no check of bounds, so that the pointers in
// them can be followed.
void promote_safe_variables(Instrumenter& code);

bool remove_marks(nir_function_impl* function);

}  // namespace trefoil::lower
