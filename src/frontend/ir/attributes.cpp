#include "frontend/ir/attributes.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Intrinsics.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/MD5.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "program/module.h"
#include "util/concat.h"

namespace trefoil::compiler {
namespace {

void drop_annotating_calls(llvm::Module& module) {
  for (llvm::Function& function : llvm::make_early_inc_range(module)) {
    const llvm::Intrinsic::ID id = function.getIntrinsicID();
    if (id != llvm::Intrinsic::annotation && id != llvm::Intrinsic::ptr_annotation &&
        id != llvm::Intrinsic::var_annotation) {
      continue;
    }
    for (llvm::User* user : llvm::make_early_inc_range(function.users())) {
      auto* call = llvm::cast<llvm::CallInst>(user);
      if (!call->use_empty()) call->replaceAllUsesWith(call->getArgOperand(0));
      call->eraseFromParent();
    }
    function.eraseFromParent();
  }
}

// This section has the lists of what is used or annotated, and the annotations' texts.
void drop_metadata_section(llvm::Module& module) {
  std::vector<llvm::GlobalVariable*> dropped;
  for (llvm::GlobalVariable& global : module.globals()) {
    if (global.getSection() != "llvm.metadata" || !global.getName().contains('.')) continue;
    global.setInitializer(nullptr);
    dropped.push_back(&global);
  }
  for (const llvm::GlobalValue& global : module.global_values()) global.removeDeadConstantUsers();
  for (llvm::GlobalVariable* global : dropped) global->eraseFromParent();
}

// A function's other name is a copy of it. A variable's is known only in its own unit.
void resolve_aliases(llvm::Module& module) {
  for (llvm::GlobalAlias& alias : llvm::make_early_inc_range(module.aliases())) {
    llvm::Constant* target = alias.getAliasee();
    if (auto* function = llvm::dyn_cast<llvm::Function>(alias.getAliaseeObject())) {
      llvm::ValueToValueMapTy copied;
      llvm::Function* copy = llvm::CloneFunction(function, copied);
      copy->setLinkage(alias.getLinkage());
      copy->takeName(&alias);
      target = llvm::ConstantExpr::getBitCast(copy, alias.getType());
    }
    alias.replaceAllUsesWith(target);
    alias.eraseFromParent();
  }
}

// C++ constructs a unit's program-scope objects in a kernel, which the translator marks as an
// initialiser. Every unit's has the same name.
void name_initialisers(llvm::Module& module) {
  constexpr const char* refusal = "a program cannot have a constructor or a destructor function";
  if (module.getNamedGlobal("llvm.global_dtors")) throw BadInput(refusal);
  const llvm::GlobalVariable* list = module.getNamedGlobal("llvm.global_ctors");
  if (!list) return;
  std::string text;
  llvm::raw_string_ostream(text) << module;
  for (const llvm::Use& entry : list->getInitializer()->operands()) {
    auto* function =
        llvm::dyn_cast<llvm::Function>(llvm::cast<llvm::Constant>(entry)->getOperand(1));
    if (!function || function->getCallingConv() != llvm::CallingConv::SPIR_KERNEL) {
      throw BadInput(refusal);
    }
    function->setName(concat("constructors.", llvm::MD5Hash(text)));
  }
}

}  // namespace

void legalize_attributes(llvm::Module& module) {
  name_initialisers(module);
  drop_annotating_calls(module);
  drop_metadata_section(module);
  resolve_aliases(module);
  for (llvm::GlobalObject& global : module.global_objects()) {
    global.setSection("");
    // The linker prefers any other definition to one of these.
    if (global.isWeakForLinker() && !global.isDeclaration()) {
      global.setLinkage(llvm::GlobalValue::LinkOnceODRLinkage);
    }
  }
}

}  // namespace trefoil::compiler
