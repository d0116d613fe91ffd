#pragma once

namespace llvm {
class Module;
}

namespace trefoil::lanepipe {

// Moves out of each loop what is the same in every turn and safe to do early. LLVM's LICM walks all
// that depends on each instruction that it moves, which is quadratic in a long loop.
void hoist_invariants(llvm::Module& module);

}  // namespace trefoil::lanepipe
