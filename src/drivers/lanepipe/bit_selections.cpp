#include "drivers/lanepipe/bit_selections.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

namespace trefoil::lanepipe {
namespace {

// Shifts and casts that undo each other become a mask too.
constexpr unsigned deepest_mask = 4;

const llvm::Value* without_bit_casts(const llvm::Value* value) {
  while (const auto* cast = llvm::dyn_cast<llvm::BitCastInst>(value)) value = cast->getOperand(0);
  return value;
}

bool has_bits_of(const llvm::Value* value, const llvm::Value* source, unsigned depth) {
  value = without_bit_casts(value);
  if (value == source) return true;
  const auto* step = llvm::dyn_cast<llvm::Instruction>(value);
  if (!step || depth == deepest_mask) return false;
  const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(step);
  const bool moves_bits = call ? call->getIntrinsicID() == llvm::Intrinsic::fabs
                               : step->isBitwiseLogicOp() || step->isShift() || step->isCast();
  return moves_bits && llvm::any_of(step->operands(), [&](const llvm::Value* operand) {
           return has_bits_of(operand, source, depth + 1);
         });
}

// Whether `value` may take some of its bits from `source` and the rest from elsewhere.
bool merges_bits_of(const llvm::Value* value, const llvm::Value* source) {
  const auto* merge = llvm::dyn_cast<llvm::Instruction>(without_bit_casts(value));
  if (!merge) return false;
  source = without_bit_casts(source);
  const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(merge);
  const bool copies_sign = call && call->getIntrinsicID() == llvm::Intrinsic::copysign;
  if (!copies_sign && !merge->isBitwiseLogicOp() && merge->getOpcode() != llvm::Instruction::Add) {
    return false;
  }
  // A plain `source + x` stays one masked instruction.
  return llvm::any_of(merge->operands(), [&](const llvm::Value* operand) {
    return (copies_sign || without_bit_casts(operand) != source) && has_bits_of(operand, source, 0);
  });
}

}  // namespace

void fence_bit_selections(llvm::Module& module) {
  for (llvm::Function& function : module) {
    for (llvm::Instruction& selection : llvm::instructions(function)) {
      auto* type = llvm::dyn_cast<llvm::VectorType>(selection.getType());
      if (!llvm::isa<llvm::SelectInst>(selection) || !type) continue;
      const unsigned bits = type->getScalarSizeInBits();
      if (bits != 32 && bits != 64) continue;
      for (const unsigned side : {1, 2}) {
        llvm::Value* value = selection.getOperand(side);
        if (!merges_bits_of(value, selection.getOperand(3 - side))) continue;
        // The fence makes no instruction, but takes only floating-point values.
        llvm::IRBuilder<> b(&selection);
        auto* floats = llvm::VectorType::get(bits == 32 ? b.getFloatTy() : b.getDoubleTy(), type);
        llvm::Value* fenced = b.CreateArithmeticFence(b.CreateBitCast(value, floats), floats);
        selection.setOperand(side, b.CreateBitCast(fenced, type));
      }
    }
  }
}

}  // namespace trefoil::lanepipe
