#include "drivers/lanepipe/broadcast_loads.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/ADT/SmallSet.h"
#include "llvm/IR/IRBuilder.h"

namespace trefoil::lanepipe {
namespace {

constexpr unsigned shorter_repeat_bits = 128;

// The bits of its operands that the shuffle spreads over a longer vector, or zero if it repeats
// none.
unsigned repeated_bits(const llvm::ShuffleVectorInst& shuffle) {
  llvm::SmallSet<int, 32> taken;
  bool repeats = false;
  for (const int element : shuffle.getShuffleMask()) {
    repeats |= element >= 0 && !taken.insert(element).second;
  }
  return repeats ? taken.size() * shuffle.getType()->getScalarSizeInBits() : 0;
}

// Whether the vector's elements come to lie beside those of others, with no arithmetic between.
bool is_mixed(const llvm::Value* vector) {
  return llvm::any_of(vector->users(), [](const llvm::User* user) {
    if (llvm::isa<llvm::BitCastInst>(user)) return is_mixed(user);
    return llvm::isa<llvm::ShuffleVectorInst, llvm::StoreInst>(user);
  });
}

using Visited = llvm::SmallPtrSet<const llvm::Value*, 32>;

void fence_loads_in(llvm::Instruction* shuffle, Visited& visited) {
  for (llvm::SmallVector<llvm::Value*> pending{shuffle}; !pending.empty();) {
    auto* maker = llvm::dyn_cast<llvm::Instruction>(pending.pop_back_val());
    if (!maker || !visited.insert(maker).second) continue;
    if (llvm::isa<llvm::ShuffleVectorInst, llvm::InsertElementInst, llvm::BitCastInst>(maker)) {
      llvm::append_range(pending, maker->operand_values());
    } else if (llvm::isa<llvm::LoadInst>(maker)) {
      // A freeze makes no instruction.
      llvm::Value* fence = llvm::IRBuilder<>(maker->getNextNode()).CreateFreeze(maker);
      maker->replaceUsesWithIf(fence, [&](const llvm::Use& use) { return use.getUser() != fence; });
    }
  }
}

void fence_block(llvm::BasicBlock& block) {
  llvm::DenseMap<const llvm::Value*, unsigned> loads_from;
  for (const llvm::Instruction& instruction : block) {
    if (llvm::isa<llvm::LoadInst>(instruction)) ++loads_from[instruction.getOperand(0)];
  }
  Visited visited;
  for (llvm::Instruction& instruction : block) {
    auto* shuffle = llvm::dyn_cast<llvm::ShuffleVectorInst>(&instruction);
    const unsigned bits = shuffle ? repeated_bits(*shuffle) : 0;
    if (bits == 0) continue;
    // With nothing else made of that memory there can be no shorter one, and the load is free.
    const auto* load = llvm::dyn_cast<llvm::LoadInst>(shuffle->getOperand(0));
    const bool is_alone = load && load->hasOneUse() && loads_from[load->getPointerOperand()] == 1 &&
                          llvm::isa<llvm::UndefValue>(shuffle->getOperand(1));
    if (is_mixed(shuffle) || (bits > shorter_repeat_bits && !is_alone))
      fence_loads_in(shuffle, visited);
  }
}

}  // namespace

void fence_broadcast_loads(llvm::Module& module) {
  for (llvm::Function& function : module) {
    for (llvm::BasicBlock& block : function) fence_block(block);
  }
}

}  // namespace trefoil::lanepipe
