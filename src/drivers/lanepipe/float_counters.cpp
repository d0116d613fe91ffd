#include "drivers/lanepipe/float_counters.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"

namespace trefoil::lanepipe {

void protect_float_counters(llvm::Module& module) {
  for (llvm::Function& function : module) {
    for (llvm::Instruction& instruction : llvm::instructions(function)) {
      auto* phi = llvm::dyn_cast<llvm::PHINode>(&instruction);
      // A double holds every integer that LLVM would count to.
      if (!phi || phi->getType()->isDoubleTy()) continue;
      for (const llvm::Use& way : phi->incoming_values()) {
        if (!llvm::isa<llvm::ConstantFP>(way)) continue;
        llvm::IRBuilder<> b(function.getEntryBlock().getTerminator());
        phi->setIncomingValueForBlock(phi->getIncomingBlock(way), b.CreateFreeze(way));
      }
    }
  }
}

}  // namespace trefoil::lanepipe
