#pragma once

#include <cstdint>
#include <optional>

#include "llvm/ADT/STLFunctionalExtras.h"
#include "nir.h"

namespace trefoil::lanepipe {

// What a value gains from one row, or one turn of a loop, to the next, if that is a constant.
using Step = std::optional<uint64_t>;

// Follows sums and scalings back to the values whose steps `known` gives. Widening keeps a step
// only modulo 2^32, and is followed if `modular` says that this is enough.
Step follow_step(nir_scalar value, bool modular, llvm::function_ref<Step(nir_scalar)> known,
                 unsigned depth = 0);

}  // namespace trefoil::lanepipe
