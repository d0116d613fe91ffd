#pragma once

namespace llvm {
class Module;
}

namespace trefoil::lanepipe {

// LLVM's loop vectoriser takes an unsigned counter that starts at 0 for one that never wraps,
// whatever its step, and reads `a[i * 5 & 31]` as `a[i * 5]`. This keeps such loops from it.
void protect_wrapping_loops(llvm::Module& module);

}  // namespace trefoil::lanepipe
