#include "frontend/ir/clang_extensions.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

#include "frontend/ir/atomics.h"
#include "frontend/ptx/instructions.h"
#include "program/module.h"
#include "util/concat.h"

namespace trefoil::compiler {
namespace {

// The exact result fits in twice the bits.
void check_overflow_widely(llvm::WithOverflowInst& call) {
  llvm::IRBuilder<> builder(&call);
  llvm::Type* type = call.getLHS()->getType();
  if (type->getIntegerBitWidth() > 64) {
    throw BadInput("an overflow check takes at most 64 bits, all signed or all unsigned");
  }
  llvm::Type* wide = builder.getIntNTy(2 * type->getIntegerBitWidth());
  const auto widened = [&](llvm::Value* value) {
    return builder.CreateIntCast(value, wide, call.isSigned());
  };
  llvm::Value* first = widened(call.getLHS());
  llvm::Value* exact = builder.CreateBinOp(call.getBinaryOp(), first, widened(call.getRHS()));
  llvm::Value* result = builder.CreateTrunc(exact, type);
  llvm::Value* overflows = builder.CreateICmpNE(widened(result), exact);
  for (llvm::User* user : llvm::to_vector(call.users())) {
    auto* part = llvm::cast<llvm::ExtractValueInst>(user);
    part->replaceAllUsesWith(part->getIndices().front() == 0 ? result : overflows);
    part->eraseFromParent();
  }
}

// The translator would have the module declare that it is a graphics shader.
void reverse_by_built_in(llvm::CallInst& call) {
  llvm::IRBuilder<> builder(&call);
  llvm::Type* word = builder.getInt64Ty();
  llvm::CallInst* reversed =
      builder.CreateCall(call.getModule()->getOrInsertFunction("_Z11bit_reversem", word, word),
                         builder.CreateZExt(call.getArgOperand(0), word));
  reversed->setCallingConv(llvm::CallingConv::SPIR_FUNC);
  call.replaceAllUsesWith(builder.CreateTrunc(
      builder.CreateLShr(reversed, 64 - call.getType()->getIntegerBitWidth()), call.getType()));
}

// An empty statement only holds back an optimiser: `asm("" ::: "memory")` or `asm("" : "+r"(x))`.
void drop_assembly(llvm::CallInst& call) {
  const bool passes_one_value =
      call.arg_size() == 1 && call.getArgOperand(0)->getType() == call.getType();
  if (!call.getType()->isVoidTy() && !passes_one_value) {
    throw BadInput(concat("function '", call.getFunction()->getName().str(),
                          "' has inline assembly, which SPIR-V cannot hold"));
  }
  if (passes_one_value) call.replaceAllUsesWith(call.getArgOperand(0));
}

// Whether the call is no longer needed.
bool replace_call(llvm::CallInst& call) {
  if (call.isInlineAsm()) {
    drop_assembly(call);
  } else if (auto* checked = llvm::dyn_cast<llvm::WithOverflowInst>(&call)) {
    check_overflow_widely(*checked);
  } else if (call.getIntrinsicID() == llvm::Intrinsic::bitreverse &&
             call.getType()->isIntegerTy() && call.getType()->getIntegerBitWidth() <= 64) {
    reverse_by_built_in(call);
  } else {
    return call.getIntrinsicID() == llvm::Intrinsic::prefetch;
  }
  return true;
}

}  // namespace

void legalize_clang_extensions(llvm::Module& module) {
  bool had_assembly = false;
  for (llvm::Function& function : module) had_assembly |= ptx::translate_statements(function);
  if (had_assembly) legalize_atomics(module);

  std::vector<llvm::CallInst*> calls;
  for (llvm::Function& function : module) {
    for (llvm::Instruction& instruction : llvm::instructions(function)) {
      if (auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction)) calls.push_back(call);
    }
  }
  for (llvm::CallInst* call : calls) {
    if (!replace_call(*call)) continue;
    llvm::Function* callee = call->getCalledFunction();
    call->eraseFromParent();
    if (callee && callee->use_empty()) callee->eraseFromParent();
  }
}

}  // namespace trefoil::compiler
