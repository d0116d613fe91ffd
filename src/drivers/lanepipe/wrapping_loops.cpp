#include "drivers/lanepipe/wrapping_loops.h"

#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

#include "drivers/lanepipe/llvm_version.h"

namespace trefoil::lanepipe {
namespace {

bool counts_turns(const llvm::SCEV* value, const llvm::Loop& loop) {
  if (const auto* counter = llvm::dyn_cast<llvm::SCEVAddRecExpr>(value)) {
    return counter->getLoop() == &loop;
  }
  const auto* unknown = llvm::dyn_cast<llvm::SCEVUnknown>(value);
  const auto* phi = unknown ? llvm::dyn_cast<llvm::PHINode>(unknown->getValue()) : nullptr;
  return phi != nullptr && phi->getParent() == loop.getHeader();
}

// An extension stays around a counter only where LLVM could not prove that it never wraps.
bool is_misjudged(const llvm::SCEV* value, const llvm::Loop& loop) {
  const auto* extension = llvm::dyn_cast<llvm::SCEVZeroExtendExpr>(value);
  if (!extension) return false;
  const llvm::SCEV* narrow = extension->getOperand();
  if (const auto* counter = llvm::dyn_cast<llvm::SCEVAddRecExpr>(narrow)) {
    return counter->getStart()->isZero() && !counter->getOperand(1)->isOne();
  }
  // The vectoriser may yet make a counter of it, by other assumptions.
  return llvm::SCEVExprContains(narrow, [&](auto* part) { return counts_turns(part, loop); });
}

bool may_wrap(const llvm::Loop& loop, llvm::ScalarEvolution& evolution) {
  for (llvm::BasicBlock* block : loop.blocks()) {
    for (llvm::Instruction& instruction : *block) {
      if (evolution.isSCEVable(instruction.getType()) &&
          llvm::SCEVExprContains(evolution.getSCEV(&instruction),
                                 [&](auto* part) { return is_misjudged(part, loop); })) {
        return true;
      }
    }
  }
  return false;
}

}  // namespace

void protect_wrapping_loops(llvm::Module& module) {
  const llvm::TargetLibraryInfoImpl functions{llvm::Triple(module.getTargetTriple())};
  llvm::TargetLibraryInfo library(functions);
  for (llvm::Function& function : module) {
    if (function.isDeclaration()) continue;
    llvm::DominatorTree dominators(function);
    llvm::LoopInfo loops(dominators);
    llvm::AssumptionCache assumptions(function);
    llvm::ScalarEvolution evolution(function, library, assumptions, dominators, loops);
    for (llvm::Loop* loop : loops.getLoopsInPreorder()) {
      if (loop->isInnermost() && may_wrap(*loop, evolution)) {
        llvm::addStringMetadataToLoop(loop, "llvm.loop.isvectorized", 1);
      }
    }
  }
}

}  // namespace trefoil::lanepipe
