#include "compiler/helper/mend.h"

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

#include <array>
#include <utility>

#include "compiler/helper/empty_arrays.h"

namespace trefoil::compiler {
namespace {

// C99 expects another unit to define a plain `inline` function, and OpenCL programs have none.
void keep_inline_definition(llvm::Function& function) {
  if (function.hasAvailableExternallyLinkage()) {
    function.setLinkage(llvm::GlobalValue::InternalLinkage);
  }
}

// A work-item function must give 0 or 1 for a dimension past the third, where the translator reads
// past the end of a vector.
void guard_dimensions(llvm::Module& module) {
  constexpr auto functions = std::to_array<std::pair<const char*, uint64_t>>({
      {"_Z13get_global_idj", 0},
      {"_Z12get_local_idj", 0},
      {"_Z12get_group_idj", 0},
      {"_Z17get_global_offsetj", 0},
      {"_Z15get_global_sizej", 1},
      {"_Z14get_local_sizej", 1},
      {"_Z14get_num_groupsj", 1},
      {"_Z23get_enqueued_local_sizej", 1},
  });
  for (const auto& [name, beyond] : functions) {
    llvm::Function* function = module.getFunction(name);
    if (!function) continue;
    for (llvm::User* user : function->users()) {
      auto* call = llvm::cast<llvm::CallInst>(user);
      llvm::Value* dimension = call->getArgOperand(0);
      llvm::IRBuilder<> builder(call);
      llvm::Value* valid = builder.CreateICmpULT(dimension, builder.getInt32(3));
      if (valid == builder.getTrue()) continue;
      call->setArgOperand(0, builder.CreateSelect(valid, dimension, builder.getInt32(0)));
      auto* result =
          llvm::SelectInst::Create(valid, call, builder.getInt64(beyond), "", call->getNextNode());
      call->replaceUsesWithIf(result, [&](llvm::Use& use) { return use.getUser() != result; });
    }
  }
}

// Clang declares wait_group_events() with a generic pointer even where the language has none.
void wait_through_private_pointers(llvm::Module& module) {
  llvm::Function* generic = module.getFunction("_Z17wait_group_eventsiPU3AS49ocl_event");
  if (!generic) return;
  for (llvm::User* user : llvm::make_early_inc_range(generic->users())) {
    auto* call = llvm::cast<llvm::CallInst>(user);
    auto* cast = llvm::dyn_cast<llvm::AddrSpaceCastInst>(call->getArgOperand(1));
    if (!cast || cast->getSrcAddressSpace() != 0) continue;
    call->setCalledFunction(
        module.getOrInsertFunction("_Z17wait_group_eventsiP9ocl_event", call->getType(),
                                   generic->getArg(0)->getType(), cast->getSrcTy()));
    call->setArgOperand(1, cast->getPointerOperand());
    if (cast->use_empty()) cast->eraseFromParent();
  }
  if (generic->use_empty()) generic->eraseFromParent();
}

// The translator knows the integer dot products of vectors, but not those of packed words.
void unpack_dot_products(llvm::Module& module) {
  constexpr auto forms = std::to_array<std::array<const char*, 2>>({
      {"_Z21dot_4x8packed_uu_uintjj", "_Z3dotDv4_hS_"},
      {"_Z20dot_4x8packed_ss_intjj", "_Z3dotDv4_cS_"},
      {"_Z20dot_4x8packed_us_intjj", "_Z3dotDv4_hDv4_c"},
      {"_Z20dot_4x8packed_su_intjj", "_Z3dotDv4_cDv4_h"},
      {"_Z29dot_acc_sat_4x8packed_uu_uintjjj", "_Z11dot_acc_satDv4_hS_j"},
      {"_Z28dot_acc_sat_4x8packed_ss_intjji", "_Z11dot_acc_satDv4_cS_i"},
      {"_Z28dot_acc_sat_4x8packed_us_intjji", "_Z11dot_acc_satDv4_hDv4_ci"},
      {"_Z28dot_acc_sat_4x8packed_su_intjji", "_Z11dot_acc_satDv4_cDv4_hi"},
  });
  for (const auto& [packed_name, vector_name] : forms) {
    llvm::Function* packed = module.getFunction(packed_name);
    if (!packed) continue;
    std::vector<llvm::Type*> types = packed->getFunctionType()->params();
    types[0] = types[1] = llvm::FixedVectorType::get(llvm::Type::getInt8Ty(module.getContext()), 4);
    const llvm::FunctionCallee unpacked = module.getOrInsertFunction(
        vector_name, llvm::FunctionType::get(packed->getReturnType(), types, false));
    for (llvm::User* user : llvm::make_early_inc_range(packed->users())) {
      auto* call = llvm::cast<llvm::CallInst>(user);
      llvm::IRBuilder<> builder(call);
      for (const unsigned index : {0, 1}) {
        call->setArgOperand(index, builder.CreateBitCast(call->getArgOperand(index), types[index]));
      }
      call->setCalledFunction(unpacked);
    }
    packed->eraseFromParent();
  }
}

// This more than halves what the translator and Mesa must read. Unlike the optimiser's other
// passes, it makes no type or operation that the source did not have.
void promote_variables(llvm::Function& function) {
  std::vector<llvm::AllocaInst*> variables;
  for (llvm::Instruction& instruction : function.getEntryBlock()) {
    auto* variable = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
    if (variable && llvm::isAllocaPromotable(variable)) variables.push_back(variable);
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

// `if (a && b) ... else ...` is two branches to one block, which do not nest. Mesa makes them nest
// by flags that stay alive through enclosing loops. Where `b` is short and has no effect, one
// branch on both conditions does the same.
void fold_short_circuits(llvm::Function& function) {
  constexpr unsigned most_speculated_instructions = 6;
  for (bool folded = true; std::exchange(folded, false);) {
    for (llvm::BasicBlock& block : llvm::make_early_inc_range(function)) {
      auto* branch = llvm::dyn_cast<llvm::BranchInst>(block.getTerminator());
      if (branch && block.getSinglePredecessor() &&
          llvm::FoldBranchToCommonDest(branch, nullptr, nullptr, nullptr,
                                       most_speculated_instructions)) {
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

}  // namespace

void mend_for_translator(llvm::Module& module) {
  remove_empty_arrays(module);
  unpack_dot_products(module);
  for (llvm::Function& function : module) {
    if (function.isDeclaration()) continue;
    keep_inline_definition(function);
    if (std::string_view(function.getName()).starts_with("_Z")) {
      function.setName(std::string(own_function_prefix) + function.getName().str());
    }
    llvm::EliminateUnreachableBlocks(function);
    promote_variables(function);
    fold_constant_casts(function);
    fold_short_circuits(function);
    split_shared_case_edges(function);
    order_blocks(function);
  }
  guard_dimensions(module);
  wait_through_private_pointers(module);
}

}  // namespace trefoil::compiler
