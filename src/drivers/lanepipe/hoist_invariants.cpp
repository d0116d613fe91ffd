#include "drivers/lanepipe/hoist_invariants.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/Module.h"

namespace trefoil::lanepipe {
namespace {

bool may_move(const llvm::Instruction& instruction) {
  if (instruction.mayReadFromMemory() &&
      !instruction.hasMetadata(llvm::LLVMContext::MD_invariant_load)) {
    return false;
  }
  return llvm::isSafeToSpeculativelyExecute(&instruction);
}

}  // namespace

void hoist_invariants(llvm::Module& module) {
  for (llvm::Function& function : module) {
    if (function.isDeclaration()) continue;
    const llvm::DominatorTree dominators(function);
    const llvm::LoopInfo loops(dominators);
    // In this order an instruction's operands have already gone as far as they can.
    for (llvm::BasicBlock* block : llvm::ReversePostOrderTraversal<llvm::Function*>(&function)) {
      for (llvm::Instruction& instruction : llvm::make_early_inc_range(*block)) {
        llvm::BasicBlock* home = nullptr;
        for (const llvm::Loop* loop = loops.getLoopFor(block);
             loop && loop->getLoopPreheader() && loop->hasLoopInvariantOperands(&instruction);
             loop = loop->getParentLoop()) {
          home = loop->getLoopPreheader();
        }
        if (home && may_move(instruction)) {
          instruction.moveBefore(*home, home->getTerminator()->getIterator());
        }
      }
    }
  }
}

}  // namespace trefoil::lanepipe
