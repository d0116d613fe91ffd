#include "drivers/lanepipe/float_selections.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"

namespace trefoil::lanepipe {
namespace {

// The operation on floats whose bits these are, or null.
llvm::BinaryOperator* arithmetic_behind(llvm::Value* value) {
  while (auto* cast = llvm::dyn_cast<llvm::BitCastInst>(value)) value = cast->getOperand(0);
  if (!value->getType()->isFPOrFPVectorTy()) return nullptr;
  return llvm::dyn_cast<llvm::BinaryOperator>(value);
}

// A call of it cannot be dropped, and stands in the way of nothing.
llvm::Function* declare_user(llvm::Module& module) {
  auto* type = llvm::FunctionType::get(llvm::Type::getVoidTy(module.getContext()), true);
  auto* user = llvm::Function::Create(type, llvm::Function::ExternalLinkage, "second use", module);
  user->setOnlyAccessesInaccessibleMemory();
  user->setDoesNotThrow();
  user->setWillReturn();
  return user;
}

}  // namespace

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

void keeping_float_selections(llvm::Module& module, llvm::function_ref<void()> combine) {
  llvm::Function* user = declare_user(module);
  for (llvm::Function& function : module) {
    for (llvm::Instruction& selection : llvm::instructions(function)) {
      if (!llvm::isa<llvm::SelectInst>(selection)) continue;
      llvm::Value* first = arithmetic_behind(selection.getOperand(1));
      llvm::Value* second = arithmetic_behind(selection.getOperand(2));
      // Where both sides compute, neither has bits to lose.
      if ((first == nullptr) == (second == nullptr)) continue;
      llvm::IRBuilder<>(&selection).CreateCall(user, {first ? first : second});
    }
  }
  combine();
  while (!user->use_empty()) llvm::cast<llvm::Instruction>(user->user_back())->eraseFromParent();
  user->eraseFromParent();
}

}  // namespace trefoil::lanepipe
