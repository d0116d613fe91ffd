#pragma once

#include <memory>
#include <optional>

#include "drivers/lanepipe/analysis/packs.h"
#include "drivers/lanepipe/analysis/turns.h"
#include "drivers/lanepipe/variant.h"

namespace trefoil::lanepipe {

using Shader = std::unique_ptr<nir_shader, void (*)(void*)>;

// The choices of a plan that change the code before a gang is chosen. None changes a result.
struct Approach {
  bool alone = false;      // Work-items run one at a time.
  bool packs = false;      // The components of short vectors may share registers.
  bool refills = false;    // A lane whose work-item has ended takes the next.
  bool splits = false;     // A loop with many accumulators runs once for each few of them.
  bool spreads = false;    // The lanes are the turns of a loop, in code that runs alone.
  bool separates = false;  // An array of records in local memory becomes one for each field.

  bool operator==(const Approach&) const = default;
};

// A kernel as the analyses and the emitter take it: scalar arithmetic in loop-closed form, with one
// id, no images, and each barrier alone in an `if`.
struct Arrangement {
  Shader shader;
  Variant variant;
  Turns turns;
  Packs packs;
  bool ordered = false;  // Its instructions are in an order that must be kept.

  nir_function_impl* function() const { return nir_shader_get_entrypoint(shader.get()); }
};

// `shader` has been specialized for the variant. Empty if a part of the approach finds nothing to
// work on.
std::optional<Arrangement> arrange(const nir_shader& shader, const Variant& variant,
                                   const Approach& approach);

}  // namespace trefoil::lanepipe
