#pragma once

// What depends on the version of LLVM's linker. Its headers are too slow for llvm_version.h.

#include <memory>

#include "llvm/Config/llvm-config.h"
#if LLVM_VERSION_MAJOR >= 21
#include "llvm/ExecutionEngine/Orc/SelfExecutorProcessControl.h"
#else
#include "llvm/ExecutionEngine/Orc/ExecutorProcessControl.h"
#endif

namespace trefoil::lanepipe {

// A session must have one, though nothing asks anything of it. It starts no thread.
inline std::unique_ptr<llvm::orc::ExecutorProcessControl> make_process_control() {
#if LLVM_VERSION_MAJOR >= 21
  return llvm::cantFail(llvm::orc::SelfExecutorProcessControl::Create(
      nullptr, std::make_unique<llvm::orc::InPlaceTaskDispatcher>()));
#else
  return std::make_unique<llvm::orc::UnsupportedExecutorProcessControl>();
#endif
}

}  // namespace trefoil::lanepipe
