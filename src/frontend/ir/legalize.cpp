#include "frontend/ir/legalize.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include <utility>

#include "frontend/ir/atomics.h"
#include "frontend/ir/attributes.h"
#include "frontend/ir/built_in_calls.h"
#include "frontend/ir/clang_extensions.h"
#include "frontend/ir/device_handles.h"
#include "frontend/ir/empty_arrays.h"
#include "frontend/ir/large_tables.h"
#include "frontend/ir/unwritten_variables.h"
#include "frontend/ir/wide_integers.h"
#include "frontend/llvm_version.h"

namespace trefoil::compiler {
namespace {

// C99 expects another unit to define a plain `inline` function, and OpenCL programs have none.
void keep_inline_definition(llvm::Function& function) {
  if (function.hasAvailableExternallyLinkage()) {
    function.setLinkage(llvm::GlobalValue::InternalLinkage);
  }
}

// This more than halves what the translator and Mesa must read. Unlike the optimiser's other
// passes, it makes no type or operation that the source did not have.
void promote_variables(llvm::Function& function) {
  std::vector<llvm::AllocaInst*> variables;
  for (llvm::Instruction& instruction : function.getEntryBlock()) {
    auto* variable = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
    if (variable && llvm::isAllocaPromotable(variable) && !may_be_unwritten(*variable)) {
      variables.push_back(variable);
    }
  }
  llvm::DominatorTree dominators(function);
  llvm::PromoteMemToReg(variables, dominators);
}

// Clang writes as_uchar4(5u) as a cast of a vector of one element, which SPIR-V cannot have.
void fold_constant_casts(llvm::Function& function) {
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    for (llvm::Use& operand : instruction.operands()) {
      const auto* constant = llvm::dyn_cast<llvm::Constant>(operand);
      if (!constant || constant->getType()->isPointerTy() || constant->needsRelocation()) continue;
      operand = llvm::ConstantFoldConstant(constant, function.getParent()->getDataLayout());
    }
  }
}

// A truth value is no number in SPIR-V, but Clang takes it for one in `flag--` and `vector[flag]`.
void separate_truths_from_numbers(llvm::Function& function) {
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(function))) {
    llvm::IRBuilder<> builder(&instruction);
    if (llvm::isa<llvm::ExtractElementInst, llvm::InsertElementInst>(instruction)) {
      llvm::Use& index = instruction.getOperandUse(instruction.getNumOperands() - 1);
      if (index->getType()->isIntegerTy(1)) index = builder.CreateZExt(index, builder.getInt32Ty());
    } else if (instruction.getOpcode() == llvm::Instruction::Add &&
               instruction.getType()->isIntegerTy(1)) {
      instruction.replaceAllUsesWith(
          builder.CreateXor(instruction.getOperand(0), instruction.getOperand(1)));
      instruction.eraseFromParent();
    }
  }
}

// `if (a && b) ... else ...` is two branches to one block, which do not nest. Mesa makes them nest
// by flags that stay alive through enclosing loops. Where `b` is short and has no effect, one
// branch on both conditions does the same.
void fold_short_circuits(llvm::Function& function) {
  constexpr unsigned most_speculated_instructions = 6;
  for (bool folded = true; std::exchange(folded, false);) {
    for (llvm::BasicBlock& block : llvm::make_early_inc_range(function)) {
      auto* branch = llvm::dyn_cast<llvm::BranchInst>(block.getTerminator());
      if (branch && block.getSinglePredecessor() &&
          fold_into_predecessor(branch, most_speculated_instructions)) {
        llvm::DeleteDeadBlock(&block);
        folded = true;
      }
    }
  }
}

// SPIR-V wants each block after those that dominate it, which `goto` can upset. Loop hints go
// because the translator makes invalid merge instructions of them, and Mesa ignores them.
void order_blocks(llvm::Function& function) {
  llvm::BasicBlock* previous = nullptr;
  for (llvm::BasicBlock* block : llvm::ReversePostOrderTraversal(&function)) {
    if (previous) block->moveAfter(previous);
    previous = block;
    block->getTerminator()->setMetadata(llvm::LLVMContext::MD_loop, nullptr);
  }
}

// A phi names a predecessor once in SPIR-V, but once for each case of a switch in LLVM.
void split_shared_case_edges(llvm::Function& function) {
  for (llvm::BasicBlock& block : function) {
    auto* choice = llvm::dyn_cast<llvm::SwitchInst>(block.getTerminator());
    if (!choice) continue;
    const auto options = llvm::CriticalEdgeSplittingOptions().setMergeIdenticalEdges();
    for (unsigned index = 0; index < choice->getNumSuccessors(); ++index) {
      if (!choice->getSuccessor(index)->phis().empty()) {
        llvm::SplitKnownCriticalEdge(choice, index, options);
      }
    }
  }
}

// The translator drops the decorations of a value that a phi has named before its definition, and
// with them a conversion's saturation and rounding. A phi of its own takes that place.
void shield_conversions(llvm::Function& function) {
  std::vector<llvm::CallInst*> conversions;
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
    if (call && call->getCalledFunction() &&
        call->getCalledFunction()->getName().contains("convert_") &&
        llvm::any_of(call->users(), [](auto* user) { return llvm::isa<llvm::PHINode>(user); })) {
      conversions.push_back(call);
    }
  }
  for (llvm::CallInst* call : conversions) {
    llvm::BasicBlock* rest = call->getParent()->splitBasicBlock(call->getNextNode());
    llvm::PHINode* copy = llvm::IRBuilder<>(&rest->front()).CreatePHI(call->getType(), 1);
    call->replaceAllUsesWith(copy);
    copy->addIncoming(call, call->getParent());
  }
}

// Clang accepts a sampler that names no filter, of which the translator makes invalid SPIR-V.
void complete_samplers(llvm::Module& module) {
  constexpr uint64_t nearest = 0x10;
  constexpr uint64_t linear = 0x20;
  llvm::Function* initializer = module.getFunction("__translate_sampler_initializer");
  if (!initializer) return;
  for (llvm::User* user : initializer->users()) {
    auto* call = llvm::dyn_cast<llvm::CallInst>(user);
    if (!call || call->arg_size() != 1) continue;
    const auto* bits = llvm::dyn_cast<llvm::ConstantInt>(call->getArgOperand(0));
    if (!bits || (bits->getZExtValue() & (nearest | linear)) != 0) continue;
    call->setArgOperand(0, llvm::ConstantInt::get(bits->getType(), bits->getZExtValue() | nearest));
  }
}

}  // namespace

void legalize_for_translator(llvm::Module& module) {
  legalize_attributes(module);
  pack_large_tables(module);
  remove_empty_arrays(module);
  legalize_atomics(module);
  complete_samplers(module);
  for (llvm::Function& function : module) {
    if (function.isDeclaration()) continue;
    keep_inline_definition(function);
    if (std::string_view(function.getName()).starts_with("_Z")) {
      function.setName(std::string(own_function_prefix) + function.getName().str());
    }
    llvm::EliminateUnreachableBlocks(function);
    promote_variables(function);
  }
  hide_device_handles(module);
  legalize_built_in_calls(module);
  legalize_clang_extensions(module);
  split_wide_arithmetic(module);
  for (llvm::Function& function : module) {
    if (function.isDeclaration()) continue;
    fold_constant_casts(function);
    separate_truths_from_numbers(function);
    fold_short_circuits(function);
    split_shared_case_edges(function);
    shield_conversions(function);
    order_blocks(function);
  }
}

}  // namespace trefoil::compiler
