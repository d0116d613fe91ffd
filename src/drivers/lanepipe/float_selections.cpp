#include "drivers/lanepipe/float_selections.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"

namespace trefoil::lanepipe {

void fence_float_selections(llvm::Module& module) {
  for (llvm::Function& function : module) {
    for (llvm::Instruction& selection : llvm::instructions(function)) {
      if (!llvm::isa<llvm::SelectInst>(selection) || !selection.getType()->isFPOrFPVectorTy() ||
          !llvm::isa<llvm::FCmpInst>(selection.getOperand(0))) {
        continue;
      }
      // The fence makes no instruction.
      const unsigned side = llvm::isa<llvm::Constant>(selection.getOperand(1)) ? 2 : 1;
      selection.setOperand(
          side, llvm::IRBuilder<>(&selection)
                    .CreateArithmeticFence(selection.getOperand(side), selection.getType()));
    }
  }
}

}  // namespace trefoil::lanepipe
