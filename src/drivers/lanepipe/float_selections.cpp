#include "drivers/lanepipe/float_selections.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"

namespace trefoil::lanepipe {
namespace {

// As the second operand.
bool is_neutral(llvm::Value* value, llvm::Instruction::BinaryOps operation) {
  namespace pattern = llvm::PatternMatch;
  switch (operation) {
    case llvm::Instruction::FAdd: return pattern::match(value, pattern::m_NegZeroFP());
    case llvm::Instruction::FSub: return pattern::match(value, pattern::m_PosZeroFP());
    case llvm::Instruction::FMul:
    case llvm::Instruction::FDiv: return pattern::match(value, pattern::m_FPOne());
    default: return false;
  }
}

// Returns whether it took a selection out of the operation's operands.
bool select_last(llvm::BinaryOperator& operation) {
  for (unsigned side = operation.isCommutative() ? 0 : 1; side < 2; ++side) {
    auto* selection = llvm::dyn_cast<llvm::SelectInst>(operation.getOperand(side));
    for (unsigned idle = 1; selection && idle <= 2; ++idle) {
      if (!is_neutral(selection->getOperand(idle), operation.getOpcode())) continue;
      llvm::Instruction* last = selection->clone();
      last->copyFastMathFlags(llvm::FastMathFlags());  // They spoke of other values.
      last->insertAfter(&operation);
      operation.replaceAllUsesWith(last);
      last->setOperand(idle, operation.getOperand(1 - side));
      last->setOperand(3 - idle, &operation);
      operation.setOperand(side, selection->getOperand(3 - idle));
      return true;
    }
  }
  return false;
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

void restore_float_selections(llvm::Module& module) {
  for (llvm::Function& function : module) {
    for (llvm::Instruction& instruction : llvm::instructions(function)) {
      auto* operation = llvm::dyn_cast<llvm::BinaryOperator>(&instruction);
      while (operation && select_last(*operation)) {
      }
    }
  }
}

}  // namespace trefoil::lanepipe
