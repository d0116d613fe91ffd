#pragma once

#include <string>
#include <string_view>

#include "llvm/ADT/STLFunctionalExtras.h"

namespace llvm {
class Module;
}  // namespace llvm

namespace trefoil::lanepipe {

struct Treatment {
  bool scalar = false;      // LLVM may look for vectors itself.
  bool long_loops = false;  // It may unroll them too.
  bool ordered = false;     // LLVM must not schedule the instructions anew.
  bool stepped = false;     // Nor optimise at all.
  std::string_view kernel;  // Its name, for messages and symbols.
};

// Optimises what `fill` puts into a module, and returns it as an object file for the host target.
// Thread-safe. Throws CodeFailure.
std::string compile_object(Treatment treatment, llvm::function_ref<void(llvm::Module&)> fill);

// The same code as text, with the lines of the source.
std::string compile_assembly(Treatment treatment, llvm::function_ref<void(llvm::Module&)> fill);

}  // namespace trefoil::lanepipe
