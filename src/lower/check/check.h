#pragma once

// TREFOIL_CHECK: makes a kernel look for its own faults. docs/lowering.md says how.

#include "lower/check/catalog.h"
#include "lower/spirv/slice.h"
#include "program/kernel_info.h"
#include "util/settings.h"

struct nir_shader;

namespace trefoil::lower {

struct ProgramStorage;

// Puts a barrier that orders nothing before a function which all of a group or a sub-group must
// call, unless it has barriers of its own.
void mark_group_function(Slice& slice, Instruction instruction);

// Runs before lower_to_bytes(), and marks what that and the clean-up after it would lose.
void mark_for_checks(nir_shader* shader);

struct CheckedKernel {
  Checks checks;
  const compiler::KernelInfo& info;
  const spirv::ModuleIndex& module;
  const ProgramStorage& storage;
  bool computes_pointers;  // As in LoweredKernel.
};

// Takes a marked shader that nothing has optimised yet.
CheckCatalog add_checks(nir_shader* shader, const CheckedKernel& kernel);

}  // namespace trefoil::lower
