#include "drivers/lanepipe/unbranched_stores.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

namespace trefoil::lanepipe {
namespace {

constexpr unsigned most_speculated = 6;
constexpr unsigned spare_bytes = 16;

bool comes_from_data(const llvm::Value* value, unsigned depth = 0) {
  constexpr unsigned deepest = 4;
  const auto* instruction = llvm::dyn_cast<llvm::Instruction>(value);
  if (!instruction || llvm::isa<llvm::PHINode>(instruction)) return false;
  if (llvm::isa<llvm::LoadInst>(instruction)) {
    return !instruction->hasMetadata(llvm::LLVMContext::MD_invariant_load);
  }
  return depth < deepest && llvm::any_of(instruction->operands(), [&](const llvm::Use& used) {
           return comes_from_data(used.get(), depth + 1);
         });
}

// If all else that the block does is brief and harmless.
llvm::StoreInst* only_store(llvm::BasicBlock& block) {
  llvm::StoreInst* store = nullptr;
  unsigned others = 0;
  for (llvm::Instruction& instruction : block) {
    if (instruction.isTerminator() || llvm::isa<llvm::DbgInfoIntrinsic>(instruction)) continue;
    if (auto* own = llvm::dyn_cast<llvm::StoreInst>(&instruction); own && !store) {
      store = own;
    } else if (++others > most_speculated || instruction.mayReadOrWriteMemory() ||
               instruction.getOpcode() == llvm::Instruction::FDiv ||
               llvm::isa<llvm::CallInst>(instruction) ||
               !llvm::isSafeToSpeculativelyExecute(&instruction)) {
      return nullptr;
    }
  }
  if (!store || !store->isSimple() || store->getAlign().value() > spare_bytes) return nullptr;
  const llvm::DataLayout& layout = block.getModule()->getDataLayout();
  return layout.getTypeStoreSize(store->getValueOperand()->getType()) <= spare_bytes ? store
                                                                                     : nullptr;
}

void unbranch(llvm::Function& function) {
  llvm::AllocaInst* spare = nullptr;
  for (llvm::BasicBlock& side : function) {
    llvm::BasicBlock* before = side.getSinglePredecessor();
    auto* branch = before ? llvm::dyn_cast<llvm::BranchInst>(before->getTerminator()) : nullptr;
    if (!branch || !branch->isConditional() || !comes_from_data(branch->getCondition())) continue;
    const bool taken = branch->getSuccessor(0) == &side;
    llvm::StoreInst* store = only_store(side);
    if (!store || side.getSingleSuccessor() != branch->getSuccessor(taken ? 1 : 0)) continue;

    llvm::IRBuilder<> b(&function.getEntryBlock().front());
    if (!spare) {
      spare = b.CreateAlloca(llvm::ArrayType::get(b.getInt8Ty(), spare_bytes));
      spare->setAlignment(llvm::Align(spare_bytes));
    }
    b.SetInsertPoint(store);
    llvm::Value* place = store->getPointerOperand();
    store->setOperand(
        llvm::StoreInst::getPointerOperandIndex(),
        b.CreateSelect(branch->getCondition(), taken ? place : spare, taken ? spare : place));
    for (llvm::Instruction& instruction : llvm::make_early_inc_range(side)) {
      if (instruction.isTerminator() || llvm::isa<llvm::DbgInfoIntrinsic>(instruction)) continue;
      instruction.moveBefore(*before, branch->getIterator());
    }
  }
}

}  // namespace

void unbranch_stores(llvm::Module& module) {
  for (llvm::Function& function : module) unbranch(function);
}

}  // namespace trefoil::lanepipe
