#pragma once

#include <cstdint>
#include <vector>

#include "drivers/lanepipe/analysis/packs.h"
#include "drivers/lanepipe/analysis/shape.h"
#include "drivers/lanepipe/variant.h"

namespace llvm {
class Module;
}

namespace trefoil::lanepipe {

// The memory that generated code needs of each thread.
struct Footprint {
  uint64_t scratch_bytes = 0;
  uint64_t carried_bytes = 0;
  bool partial_sums = false;
};

// One that goes lane by lane.
struct SlowAccess {
  const nir_instr* instruction;
  Shape address;
};

struct Emitted {
  Footprint footprint;
  bool gives_up = false;  // The code is optimistic, and has a guess that can fail.
  std::vector<SlowAccess> slow_accesses;
};

// Adds an Entry to the module, as its one exported function. `shader` has been arranged for the
// variant. Throws CodeFailure on NIR that lanepipe has no code for.
Emitted emit_kernel(llvm::Module& module, nir_shader* shader, const Variant& variant,
                    const Packs& packs, const Gang& gang, Style style);

}  // namespace trefoil::lanepipe
