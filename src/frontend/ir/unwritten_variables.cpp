#include "frontend/ir/unwritten_variables.h"

#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include <unordered_map>
#include <vector>

namespace trefoil::compiler {
namespace {

constexpr const char* mark_name = "trefoil.unwritten";

// An event, an image or a sampler may have a pointer's type, but nothing goes through it.
bool holds_data(const llvm::AllocaInst& variable) {
  const llvm::Type* type = variable.getAllocatedType();
  const auto is_followed = [](const llvm::User* pointer) {
    return llvm::any_of(pointer->users(), [pointer](const llvm::User* user) {
      return llvm::getPointerOperand(user) == pointer;
    });
  };
  return type->isIntOrIntVectorTy() || type->isFPOrFPVectorTy() ||
         llvm::any_of(variable.users(), is_followed);
}

bool is_read_first(const llvm::AllocaInst& variable) {
  std::unordered_map<const llvm::BasicBlock*, const llvm::Instruction*> first_uses;
  for (const llvm::User* user : variable.users()) {
    if (!llvm::isa<llvm::LoadInst, llvm::StoreInst>(user)) continue;
    const auto* use = llvm::cast<llvm::Instruction>(user);
    const llvm::Instruction*& first = first_uses[use->getParent()];
    if (first == nullptr || use->comesBefore(first)) first = use;
  }
  llvm::SmallPtrSet<const llvm::BasicBlock*, 16> seen;
  for (std::vector pending{variable.getParent()}; !pending.empty();) {
    const llvm::BasicBlock* block = pending.back();
    pending.pop_back();
    if (!seen.insert(block).second) continue;
    const auto first = first_uses.find(block);
    if (first == first_uses.end()) {
      pending.insert(pending.end(), llvm::succ_begin(block), llvm::succ_end(block));
    } else if (llvm::isa<llvm::LoadInst>(first->second)) {
      return true;
    }
  }
  return false;
}

}  // namespace

void mark_unwritten_variables(llvm::Module& module) {
  for (llvm::Function& function : module) {
    if (function.isDeclaration()) continue;
    for (llvm::Instruction& instruction : function.getEntryBlock()) {
      auto* variable = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
      if (variable && llvm::isAllocaPromotable(variable) && holds_data(*variable) &&
          is_read_first(*variable)) {
        variable->setMetadata(mark_name, llvm::MDNode::get(module.getContext(), {}));
      }
    }
  }
}

bool may_be_unwritten(const llvm::AllocaInst& variable) {
  return variable.getMetadata(mark_name) != nullptr;
}

}  // namespace trefoil::compiler
