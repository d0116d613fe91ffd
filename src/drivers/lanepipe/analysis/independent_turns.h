#pragma once

// A loop whose turns could run side by side, but for some arithmetic that goes from each to the
// next.

#include <optional>
#include <vector>

#include "drivers/lanepipe/variant.h"
#include "llvm/ADT/DenseMap.h"
#include "nir.h"

namespace trefoil::lanepipe {

struct IndependentTurns {
  // What an instruction of the loop depends on, from least to most.
  enum class Role : uint8_t {
    counting,  // Counters and values from outside.
    parallel,  // Also memory, branches or floats.
    serial,    // Also another phi at the top of the loop.
  };

  nir_loop* loop;
  nir_if* exit;
  bool tests_first;    // Else the exit ends the turn.
  nir_scalar counter;  // The loop goes on while this, which rises by one, is below the bound.
  nir_scalar bound;
  bool is_signed;
  llvm::DenseMap<const nir_instr*, Role> roles{0};
  unsigned parallel_work = 0;  // In instructions.
};

// Whether each turn shifts the phi right by one bit, which makes it as good as a counter.
bool shifts_out_a_bit(nir_phi_instr* phi, nir_loop* loop);

// Needs the function's indices and loop analysis.
std::optional<IndependentTurns> independent_turns_of(nir_loop* loop, const Variant& variant);

}  // namespace trefoil::lanepipe
