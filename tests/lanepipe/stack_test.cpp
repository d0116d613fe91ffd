// Kernels may run on the application's threads, whose stacks can be small.

#include <gtest/gtest.h>
#include <pthread.h>
#include <sys/mman.h>

#include <csignal>

#include "drivers/lanepipe/jit.h"
#include "drivers/lanepipe/loaded_object.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"

namespace trefoil::lanepipe {
namespace {

constexpr size_t stack_part = 256 << 10;

// Runs a function that writes only the far end of its frame. The thread's stack has a guard below
// it, and other memory below that.
void run_with_frame_of(size_t bytes) {
  const auto fill = [&](llvm::Module& module) {
    llvm::IRBuilder<> b(module.getContext());
    auto* function = llvm::Function::Create(llvm::FunctionType::get(b.getVoidTy(), false),
                                            llvm::Function::ExternalLinkage, "f", module);
    b.SetInsertPoint(llvm::BasicBlock::Create(module.getContext(), "", function));
    b.CreateStore(b.getInt8(1), b.CreateAlloca(llvm::ArrayType::get(b.getInt8Ty(), bytes)), true);
    b.CreateRetVoid();
  };
  LoadedObject code(compile_object({}, fill), "f");
  auto* memory = static_cast<char*>(
      mmap(nullptr, 3 * stack_part, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  mprotect(memory + stack_part, stack_part, PROT_NONE);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstack(&attributes, memory + 2 * stack_part, stack_part);
  const auto body = [](void* object) -> void* {
    static_cast<LoadedObject*>(object)->entry()(nullptr, 0, 0, 0, 0);
    std::_Exit(0);
  };
  pthread_t thread{};
  pthread_create(&thread, &attributes, body, &code);
  pthread_join(thread, nullptr);
}

TEST(StackDeathTest, AFrameThatFitsRuns) {
  EXPECT_EXIT(run_with_frame_of(stack_part / 2), testing::ExitedWithCode(0), "");
}

TEST(StackDeathTest, AFrameCannotStepOverTheGuard) {
  EXPECT_EXIT(run_with_frame_of(stack_part * 5 / 2), testing::KilledBySignal(SIGSEGV), "");
}

}  // namespace
}  // namespace trefoil::lanepipe
