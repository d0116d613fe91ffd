#pragma once

// A stream is an access by which each work-item walks through memory of its own, turn by turn of a
// loop. It is the best case for scalar code, and a gather for vector code.

#include <optional>

#include "drivers/lanepipe/analysis/shapes.h"
#include "drivers/lanepipe/analysis/steps.h"
#include "drivers/lanepipe/instructions.h"

namespace trefoil::lanepipe {

// The constant in `value = base + constant`.
std::optional<int64_t> lead_over(nir_scalar value, nir_scalar base);

// What each turn of the loop adds to `value`, or to the access's address.
Step step_of(nir_scalar value, nir_loop* loop);
Step step_of(const AccessInfo& access, nir_loop* loop, const Variant& variant);

bool is_stream(const nir_instr* instruction, const Shapes& shapes, const Variant& variant);

// Whether LLVM can vectorise the loop along its turns, in scalar code.
bool is_plain_loop(nir_loop* loop, const Variant& variant);

}  // namespace trefoil::lanepipe
