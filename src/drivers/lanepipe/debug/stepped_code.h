#pragma once

namespace llvm {
class Module;
}

namespace trefoil::lanepipe {

// Takes the place of optimisation for a stepped shader.
void prepare_for_stepping(llvm::Module& module);

}  // namespace trefoil::lanepipe
