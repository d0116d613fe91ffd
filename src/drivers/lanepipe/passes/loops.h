#pragma once

// What the passes that rebuild loops have in common.

#include "llvm/ADT/STLFunctionalExtras.h"
#include "nir.h"

namespace trefoil::lanepipe {

// A phi that has become a register.
struct Demoted {
  nir_def* place;
  nir_def* value;              // The load that stands for the phi.
  nir_def* initial = nullptr;  // At the top of a loop, what the caller has yet to store before it.
};

Demoted demote(nir_phi_instr* phi);

// Whether every operand is made in a block before `first`. Needs the blocks' indices.
bool uses_only_earlier(nir_instr* instruction, const nir_block* first);

// Whether the instruction only computes, and so may run at any place where its operands are known.
bool is_movable(nir_instr* instruction);

}  // namespace trefoil::lanepipe
