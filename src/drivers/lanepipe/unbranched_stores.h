#pragma once

namespace llvm {
class Module;
}

namespace trefoil::lanepipe {

// A processor cannot foresee `if (x[i] > limit) out[n++] = x[i]`. In scalar code this makes such a
// store on every turn, into a spare place where the condition fails, and so lets the branch go.
void unbranch_stores(llvm::Module& module);

}  // namespace trefoil::lanepipe
