#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "drivers/lanepipe/variant.h"

namespace llvm {
class Module;
}

namespace trefoil::lanepipe {

// The memory that generated code needs of each thread.
struct Footprint {
  uint64_t scratch_bytes = 0;
  uint64_t carried_bytes = 0;
  bool tallies = false;
};

struct Emitted {
  Footprint footprint;
  std::vector<std::string> slow_accesses;  // Which go lane by lane, and why.
};

// Adds an Entry named `entry_name` to the module. `shader` is specialised for the variant. Throws
// std::runtime_error on NIR that lanepipe has no code for.
Emitted emit_kernel(llvm::Module& module, nir_shader* shader, const Variant& variant,
                    const Gang& gang, Style style);

}  // namespace trefoil::lanepipe
