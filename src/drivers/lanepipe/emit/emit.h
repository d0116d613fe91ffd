#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "drivers/lanepipe/analysis/packs.h"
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

struct Emitted {
  Footprint footprint;
  bool gives_up = false;                   // The code is optimistic, and has a guess that can fail.
  std::vector<std::string> slow_accesses;  // Which go lane by lane, and why.
};

// Adds an Entry named `entry_name` to the module. `shader` has been arranged for the variant.
// Throws CodeFailure on NIR that lanepipe has no code for.
Emitted emit_kernel(llvm::Module& module, nir_shader* shader, const Variant& variant,
                    const Packs& packs, const Gang& gang, Style style);

}  // namespace trefoil::lanepipe
