// What would end the process or never end, inside LLVM.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "drivers/lanepipe/jit.h"
#include "drivers/lanepipe/llvm_guard.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/OptBisect.h"
#include "util/code_failure.h"
#include "util/stage.h"

namespace trefoil::lanepipe {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

// A function that calls `callee`, if that is not empty.
std::string compile_call(const std::string& callee) {
  return compile_object({}, [&](llvm::Module& module) {
    llvm::IRBuilder<> b(module.getContext());
    auto* type = llvm::FunctionType::get(b.getVoidTy(), false);
    auto* function = llvm::Function::Create(type, llvm::Function::ExternalLinkage, "f", module);
    b.SetInsertPoint(llvm::BasicBlock::Create(module.getContext(), "", function));
    if (!callee.empty()) b.CreateCall(module.getOrInsertFunction(callee, type));
    b.CreateRetVoid();
  });
}

TEST(Failures, AFatalErrorOfLlvmCostsOnlyThatCompilation) {
  // No processor of ours has this instruction.
  EXPECT_THAT([] { compile_call("llvm.amdgcn.s.barrier"); },
              ThrowsMessage<CodeFailure>(HasSubstr("Cannot select")));
  EXPECT_FALSE(compile_call("").empty());
}

TEST(Failures, AStageThatIsOverItsTimeEndsAtTheNextPass) {
  llvm::LLVMContext context;
  const Stage stage("k", "waiting", std::chrono::nanoseconds(-1));
  const auto ask_to_run_pass = [&] { context.getOptPassGate().isEnabled(); };
  EXPECT_THAT([&] { run_guarded(context, ask_to_run_pass); },
              ThrowsMessage<CodeFailure>(HasSubstr("waiting is over the limit")));
}

}  // namespace
}  // namespace trefoil::lanepipe
