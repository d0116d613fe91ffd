#pragma once

// The NIR passes that one of Mesa's drivers needs after our lowering.

#include "compiler/nir/nir_builder.h"
#include "nir/instructions.h"

namespace trefoil::device {

struct Caps;

// A generic pointer of unknown origin has a branch for private memory even in a kernel that has
// none. This gives such a kernel some, so that a driver can compile the branch.
bool provide_private_memory(nir_shader* shader);

// Marks the global accesses of a kernel that has a fence for the device, and volatile ones.
void mark_coherent_accesses(nir_shader* shader);

// Leaves each access with at most four elements, which are aligned, and are words where they can
// be. So a uchar4 is one access of a word, and a uchar16 one of four words.
void widen_global_accesses(nir_shader* shader);

// For Arm, LLVM converts a vector of longs to floats by way of doubles, which rounds twice. This
// makes the first step exact.
bool round_longs_once(nir_shader* shader);

void lower_for_radeonsi(nir_shader* shader, const Caps& caps);
void lower_for_iris(nir_shader* shader, const Caps& caps);

}  // namespace trefoil::device
