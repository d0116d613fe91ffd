#include "drivers/lanepipe/boolean_reductions.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

namespace trefoil::lanepipe {
namespace {

llvm::Value* bits_by_sum(llvm::IRBuilder<>& b, llvm::Value* booleans) {
  const unsigned count = llvm::cast<llvm::FixedVectorType>(booleans->getType())->getNumElements();
  const unsigned bits = std::max<unsigned>(llvm::PowerOf2Ceil(count), 16);
  llvm::SmallVector<llvm::Constant*, 16> own_bits;
  for (unsigned lane = 0; lane < count; ++lane) {
    own_bits.push_back(b.getInt(llvm::APInt::getOneBitSet(bits, lane)));
  }
  llvm::Value* weights = llvm::ConstantVector::get(own_bits);
  llvm::Value* terms = b.CreateAnd(b.CreateSExt(booleans, weights->getType()), weights);
  return b.CreateTrunc(b.CreateAddReduce(terms), b.getIntNTy(count));
}

llvm::Value* summed(llvm::Instruction& instruction) {
  if (instruction.getNumOperands() == 0 || !instruction.getType()->isIntegerTy()) return nullptr;
  llvm::Value* booleans = instruction.getOperand(0);
  if (!booleans->getType()->isVectorTy() || !booleans->getType()->isIntOrIntVectorTy(1)) {
    return nullptr;
  }
  llvm::IRBuilder<> b(&instruction);
  if (llvm::isa<llvm::BitCastInst>(instruction)) return bits_by_sum(b, booleans);
  const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
  switch (call ? call->getIntrinsicID() : llvm::Intrinsic::not_intrinsic) {
    case llvm::Intrinsic::vector_reduce_or: return b.CreateIsNotNull(bits_by_sum(b, booleans));
    case llvm::Intrinsic::vector_reduce_and:
      return b.CreateIsNull(bits_by_sum(b, b.CreateNot(booleans)));
    default: return nullptr;
  }
}

}  // namespace

void sum_boolean_reductions(llvm::Module& module) {
  for (llvm::Function& function : module) {
    for (llvm::Instruction& instruction :
         llvm::make_early_inc_range(llvm::instructions(function))) {
      if (llvm::Value* sum = summed(instruction)) {
        instruction.replaceAllUsesWith(sum);
        instruction.eraseFromParent();
      }
    }
  }
}

}  // namespace trefoil::lanepipe
