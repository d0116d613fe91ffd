#pragma once

// All of the compiler process that depends on the version of LLVM and the translator. For Clang's
// classes, see clang/clang_version.h.

#include <llvm/Analysis/Utils/Local.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/Transforms/Utils/Local.h>

#include <utility>

// LLVM 19's header needs <utility> before it.
#include <llvm/Support/thread.h>

namespace trefoil::compiler {

// Translator 15 reads only typed pointers, and later LLVMs have only opaque ones.
constexpr bool typed_pointers = LLVM_VERSION_MAJOR == 15;

// From this version on, Clang numbers the lines that a message quotes.
constexpr bool numbers_quoted_lines = LLVM_VERSION_MAJOR >= 17;

// From this version on, Clang keeps vectors of three elements for SPIR without being asked.
constexpr bool keeps_vectors_of_three = LLVM_VERSION_MAJOR >= 20;

constexpr const char* no_static_destructors =
    LLVM_VERSION_MAJOR >= 20 ? "-fc++-static-destructors=none" : "-fno-c++-static-destructors";

using StackSize = std::remove_const_t<decltype(llvm::thread::DefaultStackSize)>;

inline void choose_pointers([[maybe_unused]] llvm::LLVMContext& context) {
#if LLVM_VERSION_MAJOR == 15
  context.setOpaquePointers(false);
#endif
}

inline llvm::PointerType* pointer_to(llvm::Type* type, unsigned address_space) {
#if LLVM_VERSION_MAJOR == 15
  return type->getPointerTo(address_space);
#else
  return llvm::PointerType::get(type->getContext(), address_space);
#endif
}

// Where pointers have types, a queue is one of them.
inline bool is_queue_type([[maybe_unused]] const llvm::Type& type) {
#if LLVM_VERSION_MAJOR >= 17
  return type.isTargetExtTy() && type.getTargetExtName() == "spirv.Queue";
#else
  return false;
#endif
}

// Where an instruction's constructor is to insert it.
inline auto place_before(llvm::Instruction* instruction) {
#if LLVM_VERSION_MAJOR >= 19
  return instruction->getIterator();
#else
  return instruction;
#endif
}

inline bool fold_into_predecessor(llvm::BranchInst* branch, unsigned most_speculated) {
#if LLVM_VERSION_MAJOR >= 20
  return llvm::foldBranchToCommonDest(branch, nullptr, nullptr, nullptr, most_speculated);
#else
  return llvm::FoldBranchToCommonDest(branch, nullptr, nullptr, nullptr, most_speculated);
#endif
}

// From version 19 on, Clang itself declares the functions of cl_khr_kernel_clock.
template <typename Extension, typename Options>
void allow_clocks([[maybe_unused]] Options& options) {
#if LLVM_VERSION_MAJOR >= 19
  options.setAllowedToUseExtension(Extension::SPV_KHR_shader_clock);
#endif
}

// From version 19 on, Clang attaches the declarations of variables to instructions.
template <typename Module>
void use_debug_intrinsics([[maybe_unused]] Module& module) {
#if LLVM_VERSION_MAJOR >= 21
  module.convertFromNewDbgValues();
#elif LLVM_VERSION_MAJOR >= 19
  module.setIsNewDbgInfoFormat(false);
#endif
}

inline llvm::Value* offset_in_bytes(llvm::IRBuilder<>& builder, const llvm::DataLayout& layout,
                                    llvm::GetElementPtrInst& address) {
#if LLVM_VERSION_MAJOR == 15
  return llvm::EmitGEPOffset(&builder, layout, &address);
#else
  return llvm::emitGEPOffset(&builder, layout, &address);
#endif
}

}  // namespace trefoil::compiler
