#pragma once

// All of lanepipe that depends on LLVM's version.

#include <bit>

#include "llvm/ADT/StringMap.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/Alignment.h"
#include "llvm/Support/CodeGen.h"
#if LLVM_VERSION_MAJOR >= 17
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/Triple.h"
#else
#include "llvm/ADT/Triple.h"
#include "llvm/Support/Host.h"
#endif

namespace llvm {
class DiagnosticInfo;
class LLVMTargetMachine;
class TargetMachine;
}  // namespace llvm

namespace trefoil::lanepipe {

inline llvm::StringMap<bool> host_features() {
#if LLVM_VERSION_MAJOR >= 19
  return llvm::sys::getHostCPUFeatures();
#else
  llvm::StringMap<bool> features;
  llvm::sys::getHostCPUFeatures(features);
  return features;
#endif
}

// Another user of the same LLVM may have changed the default.
template <typename Context>
void use_opaque_pointers([[maybe_unused]] Context& context) {
#if LLVM_VERSION_MAJOR < 17
  context.setOpaquePointers(true);
#endif
}

template <typename Function, typename Symbol>
Function function_at(const Symbol& symbol) {
#if LLVM_VERSION_MAJOR >= 17
  return symbol.getAddress().template toPtr<Function>();
#else
  return std::bit_cast<Function>(symbol.getAddress());
#endif
}

#if LLVM_VERSION_MAJOR >= 19
using DiagnosticArgument = const llvm::DiagnosticInfo*;
inline const llvm::DiagnosticInfo& diagnostic_of(DiagnosticArgument argument) { return *argument; }
#else
using DiagnosticArgument = const llvm::DiagnosticInfo&;
inline const llvm::DiagnosticInfo& diagnostic_of(DiagnosticArgument argument) { return argument; }
#endif

#if LLVM_VERSION_MAJOR >= 20
using GeneratingMachine = llvm::TargetMachine;
#else
using GeneratingMachine = llvm::LLVMTargetMachine;
#endif

// In the form that LLVM's functions take.
inline auto process_triple() {
#if LLVM_VERSION_MAJOR >= 21
  return llvm::Triple(llvm::sys::getProcessTriple());
#else
  return llvm::sys::getProcessTriple();
#endif
}

#if LLVM_VERSION_MAJOR >= 16
using SectionAlignment = llvm::Align;
#else
using SectionAlignment = uint32_t;
#endif

#if LLVM_VERSION_MAJOR >= 18
// By its plain name, this pass ends the process if a second round would find more to do.
constexpr const char* combine_instructions = "instcombine<no-verify-fixpoint>";
constexpr auto object_file = llvm::CodeGenFileType::ObjectFile;
constexpr auto assembly_file = llvm::CodeGenFileType::AssemblyFile;
#else
constexpr const char* combine_instructions = "instcombine";
constexpr auto object_file = llvm::CGFT_ObjectFile;
constexpr auto assembly_file = llvm::CGFT_AssemblyFile;
#endif

}  // namespace trefoil::lanepipe
