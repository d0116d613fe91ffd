#include "drivers/lanepipe/half_extremes.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

namespace trefoil::lanepipe {
namespace {

// The vectorisers may have made a reduction of several.
bool is_half_extreme(const llvm::IntrinsicInst& call) {
  switch (call.getIntrinsicID()) {
    case llvm::Intrinsic::minnum:
    case llvm::Intrinsic::maxnum:
    case llvm::Intrinsic::vector_reduce_fmin:
    case llvm::Intrinsic::vector_reduce_fmax: return call.getType()->getScalarType()->isHalfTy();
    default: return false;
  }
}

}  // namespace

void widen_half_extremes(llvm::Module& module) {
  for (llvm::Function& function : module) {
    for (llvm::Instruction& instruction :
         llvm::make_early_inc_range(llvm::instructions(function))) {
      auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
      if (!call || !is_half_extreme(*call)) continue;
      llvm::IRBuilder<> b(call);
      llvm::SmallVector<llvm::Value*, 2> floats;
      for (llvm::Value* halves : call->args()) {
        floats.push_back(b.CreateFPExt(halves, halves->getType()->getWithNewType(b.getFloatTy())));
      }
      llvm::Value* extreme =
          b.CreateIntrinsic(call->getIntrinsicID(), {floats[0]->getType()}, floats, call);
      call->replaceAllUsesWith(b.CreateFPTrunc(extreme, call->getType()));
      call->eraseFromParent();
    }
  }
}

}  // namespace trefoil::lanepipe
