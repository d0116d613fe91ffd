#pragma once

#include <vector>

#include "llvm/ADT/SmallVector.h"
#include "nir.h"

namespace trefoil::lanepipe {

using Scalars = llvm::SmallVector<nir_scalar, 4>;

// Scalars of one work-item that can share a register: the components of a load or a store, the
// phis of one block, or one operation on different operands. Such operations follow each other in
// their block, and none depends on another.
struct Pack {
  nir_instr* leader;      // The first of its instructions.
  Scalars members;        // For a store, the values that it stores.
  unsigned escaping = 0;  // How many members are also used on their own.
  unsigned family = 0;    // The same for packs that feed each other.

  bool is_store() const { return !nir_instr_def(leader); }
};

using Packs = std::vector<Pack>;

// For each operand of the pack's operation, or each way into its phis, what the members get.
llvm::SmallVector<Scalars, 3> inputs_of(const Pack& pack);

// What each of the phis gets from `way`.
Scalars incoming(const Scalars& phis, nir_block* way);

}  // namespace trefoil::lanepipe
