#pragma once

// All uses of Clang's classes that depend on its version.

#include <clang/AST/Attr.h>
#include <clang/Frontend/CompilerInstance.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/Support/VirtualFileSystem.h>

#include <utility>

namespace trefoil::compiler {

#if LLVM_VERSION_MAJOR >= 21
using KernelAttribute = clang::DeviceKernelAttr;
inline uint64_t dimension_of(const clang::Expr* size, const clang::ASTContext& context) {
  return size->EvaluateKnownConstInt(context).getZExtValue();
}
inline clang::DiagnosticOptions& printer_options(clang::CompilerInstance& clang) {
  return clang.getDiagnosticOpts();
}
#else
using KernelAttribute = clang::OpenCLKernelAttr;
inline uint64_t dimension_of(unsigned size, const clang::ASTContext& /*context*/) { return size; }
inline clang::DiagnosticOptions* printer_options(clang::CompilerInstance& clang) {
  return &clang.getDiagnosticOpts();
}
#endif

using FileSystem = llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem>;

// Clang owns the printer from then on.
inline void print_messages_with(clang::CompilerInstance& clang,
                                clang::DiagnosticConsumer* printer) {
#if LLVM_VERSION_MAJOR >= 22
  if (!clang.hasVirtualFileSystem()) clang.createVirtualFileSystem();
#endif
#if LLVM_VERSION_MAJOR == 20 || LLVM_VERSION_MAJOR == 21
  clang.createDiagnostics(*llvm::vfs::getRealFileSystem(), printer);
#else
  clang.createDiagnostics(printer);
#endif
}

inline void read_files_from(clang::CompilerInstance& clang, FileSystem files) {
#if LLVM_VERSION_MAJOR >= 22
  clang.setVirtualFileSystem(std::move(files));
  clang.createFileManager();
#else
  clang.createFileManager(std::move(files));
#endif
}

}  // namespace trefoil::compiler
