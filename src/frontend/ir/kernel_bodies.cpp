#include "frontend/ir/kernel_bodies.h"

#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

namespace trefoil::compiler {

void join_kernels_with_bodies(llvm::Module& module) {
  std::vector<std::pair<llvm::Function*, std::string>> bodies;
  for (llvm::Function& function : module) {
    llvm::StringRef name = function.getName();
    if (name.consume_front("__clang_ocl_kern_imp_")) bodies.emplace_back(&function, name);
  }
  for (const auto& [body, name] : bodies) {
    // A kernel that is only declared has no entry point.
    if (llvm::Function* entry = module.getFunction(name)) {
      body->copyAttributesFrom(entry);
      body->setLinkage(entry->getLinkage());
      entry->replaceAllUsesWith(body);
      entry->eraseFromParent();
    }
    body->setName(name);
    body->setCallingConv(llvm::CallingConv::SPIR_KERNEL);
    for (llvm::User* user : body->users()) {
      auto* call = llvm::dyn_cast<llvm::CallInst>(user);
      if (call && call->getCalledFunction() == body) call->setCallingConv(body->getCallingConv());
    }
  }
}

}  // namespace trefoil::compiler
