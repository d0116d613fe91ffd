#include "frontend/ir/variables.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include <map>

#include "frontend/ir/debug_types.h"
#include "frontend/llvm_version.h"
#include "util/debug_notes.h"

namespace trefoil::compiler {
namespace {

// A variable that would be in a register stays there, and the debugger gets a copy that is only
// written. So what depends on knowing its value, such as finding a loop that waits, is as without.
llvm::Value* visible_copy(llvm::Value* address) {
  auto* variable = llvm::dyn_cast<llvm::AllocaInst>(address);
  if (!variable || !llvm::isAllocaPromotable(variable)) return address;
  llvm::Instruction* copy = variable->clone();
  copy->insertAfter(variable);
  for (llvm::User* user : variable->users()) {
    auto* store = llvm::dyn_cast<llvm::StoreInst>(user);
    if (!store) continue;
    llvm::IRBuilder<>(store).CreateAlignedStore(store->getValueOperand(), copy, store->getAlign());
  }
  return copy;
}

void add_globals(llvm::Value* value, llvm::SetVector<llvm::GlobalVariable*>& found) {
  if (auto* global = llvm::dyn_cast<llvm::GlobalVariable>(value)) {
    found.insert(global);
  } else if (auto* expression = llvm::dyn_cast<llvm::ConstantExpr>(value)) {
    for (llvm::Value* operand : expression->operands()) add_globals(operand, found);
  }
}

class Declarer {
 public:
  explicit Declarer(llvm::Function& function) : function_(function) {
    for (llvm::Instruction& instruction : llvm::instructions(function)) {
      for (llvm::Value* operand : instruction.operands()) add_globals(operand, globals_);
      const llvm::DILocation* place = instruction.getDebugLoc();
      for (const llvm::DIScope* scope = place ? place->getScope() : nullptr;
           scope && !llvm::isa<llvm::DISubprogram>(scope); scope = scope->getScope()) {
        ends_[scope] = std::max(ends_[scope], {place->getLine(), place->getColumn()});
      }
    }
  }

  void declare(llvm::DbgDeclareInst& declaration) {
    const llvm::DILocalVariable& variable = *declaration.getVariable();
    const auto type = describe_type(variable.getType());
    unsigned space = 0;
    const llvm::DIExpression* detour =
        llvm::DIExpression::extractAddressClass(declaration.getExpression(), space);
    if (!type || (detour && detour->getNumElements() != 0)) return;
    SourceRange range;
    if (const auto* block = llvm::dyn_cast<llvm::DILexicalBlock>(
            variable.getScope()->getNonLexicalBlockFileScope())) {
      range = {{block->getLine(), block->getColumn()}, ends_[block]};
    }
    call(declaration, declaration.getDebugLoc(), visible_copy(declaration.getAddress()),
         {variable.getName().str(), variable.getArg(), range, *type});
  }

  // Local, constant and global variables count as the function's own if it uses them.
  void declare_globals() {
    llvm::DISubprogram* source = function_.getSubprogram();
    auto* place = llvm::DILocation::get(function_.getContext(), source->getLine(), 0, source);
    auto start = function_.getEntryBlock().begin();
    while (llvm::isa<llvm::AllocaInst>(*start)) ++start;
    for (llvm::GlobalVariable* global : globals_) {
      llvm::SmallVector<llvm::DIGlobalVariableExpression*, 1> descriptions;
      global->getDebugInfo(descriptions);
      if (descriptions.empty()) continue;
      const llvm::DIGlobalVariable& variable = *descriptions[0]->getVariable();
      const auto type = describe_type(variable.getType());
      if (!type || variable.getName().empty()) continue;
      call(*start, place, global, {.name = variable.getName().str(), .type = *type});
    }
  }

 private:
  void call(llvm::Instruction& before, const llvm::DebugLoc& place, llvm::Value* address,
            const VariableNote& note) {
    llvm::IRBuilder<> builder(&before);
    builder.SetCurrentDebugLocation(place);
    auto* mark = llvm::Function::Create(
        llvm::FunctionType::get(builder.getVoidTy(), {address->getType()}, false),
        llvm::Function::InternalLinkage, note.text(), function_.getParent());
    mark->setCallingConv(llvm::CallingConv::SPIR_FUNC);
    llvm::IRBuilder<>(llvm::BasicBlock::Create(mark->getContext(), "", mark)).CreateRetVoid();
    builder.CreateCall(mark, address)->setCallingConv(llvm::CallingConv::SPIR_FUNC);
  }

  llvm::Function& function_;
  llvm::SetVector<llvm::GlobalVariable*> globals_;
  std::map<const llvm::DIScope*, LineAndColumn> ends_;
};

}  // namespace

void note_variables(llvm::Module& module, bool for_debugger) {
  use_debug_intrinsics(module);
  for (llvm::Function& function : module) {
    if (function.isDeclaration() || !function.getSubprogram()) continue;
    std::vector<llvm::DbgInfoIntrinsic*> notes;
    for (llvm::Instruction& instruction : llvm::instructions(function)) {
      if (auto* note = llvm::dyn_cast<llvm::DbgInfoIntrinsic>(&instruction)) notes.push_back(note);
      if (llvm::isa<llvm::AllocaInst>(instruction)) instruction.setName("");
    }
    std::optional<Declarer> declarer;
    if (for_debugger) declarer.emplace(function).declare_globals();
    for (llvm::DbgInfoIntrinsic* note : notes) {
      auto* declaration = llvm::dyn_cast<llvm::DbgDeclareInst>(note);
      if (declaration && declaration->getAddress() &&
          !declaration->getVariable()->getName().empty()) {
        // LLVM numbers a name that is taken, and the dot keeps that apart.
        if (llvm::isa<llvm::AllocaInst>(declaration->getAddress())) {
          declaration->getAddress()->setName(declaration->getVariable()->getName() + ".");
        }
        if (declarer) declarer->declare(*declaration);
      }
      note->eraseFromParent();
    }
  }
}

}  // namespace trefoil::compiler
