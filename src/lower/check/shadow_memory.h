#pragma once

// Private and local memory have a shadow, with a bit set for each bit that nothing has written.
// That of a private object is its second half, so that both can become registers. The host keeps
// that of local memory, of which a kernel may already use all that there is.

#include "lower/check/instrumenter.h"

namespace trefoil::lower {

bool has_shadow(const MemoryAccess& access);

// Doubles the private variables, and marks each as unwritten where its life begins.
void make_private_shadows(Instrumenter& code);

// These build at the cursor. The bits have the shape of the access's value, and null stands for
// zeros.
nir_def* load_shadow(Instrumenter& code, const CheckedAccess& checked);
void store_shadow(Instrumenter& code, const CheckedAccess& checked, nir_def* bits);

}  // namespace trefoil::lower
