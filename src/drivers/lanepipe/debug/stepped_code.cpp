// gdb counts code that has no line to the line before it in memory, and a step that passes through
// takes itself to be on that line. So as little as possible is left between the lines, and each
// block comes after one that leads to it. LLVM's own passes for that would copy and merge lines.

#include "drivers/lanepipe/debug/stepped_code.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

namespace trefoil::lanepipe {
namespace {

void promote_variables(llvm::Function& function) {
  std::vector<llvm::AllocaInst*> variables;
  for (llvm::Instruction& instruction : function.getEntryBlock()) {
    auto* variable = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
    if (variable && llvm::isAllocaPromotable(variable)) variables.push_back(variable);
  }
  llvm::DominatorTree dominators(function);
  llvm::PromoteMemToReg(variables, dominators);
}

void remove_needless_blocks(llvm::Function& function) {
  for (llvm::BasicBlock& block : llvm::make_early_inc_range(function)) {
    if (block.isEntryBlock() || llvm::MergeBlockIntoPredecessor(&block)) continue;
    const auto* branch = llvm::dyn_cast<llvm::BranchInst>(&block.front());
    if (branch && branch->isUnconditional()) llvm::TryToSimplifyUncondBranchFromEmptyBlock(&block);
  }
}

void order_blocks(llvm::Function& function) {
  llvm::BasicBlock* previous = nullptr;
  for (llvm::BasicBlock* block : llvm::ReversePostOrderTraversal(&function)) {
    if (previous) block->moveAfter(previous);
    previous = block;
  }
}

}  // namespace

void prepare_for_stepping(llvm::Module& module) {
  for (llvm::Function& function : module) {
    if (function.isDeclaration()) continue;
    for (llvm::BasicBlock& block : function) llvm::ConstantFoldTerminator(&block);
    llvm::EliminateUnreachableBlocks(function);
    promote_variables(function);
    remove_needless_blocks(function);
    order_blocks(function);
    function.addFnAttr(llvm::Attribute::NoInline);
    function.addFnAttr(llvm::Attribute::OptimizeNone);
  }
}

}  // namespace trefoil::lanepipe
