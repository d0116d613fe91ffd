#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "drivers/lanepipe/abi.h"
#include "llvm/ADT/STLFunctionalExtras.h"

namespace llvm {
class Module;
namespace orc {
class JITDylib;
}
}  // namespace llvm

namespace trefoil::lanepipe {

// Optimises what `fill` puts into a module, and returns it as an object file for the host target.
// In `scalar` code LLVM looks for vectors itself. Thread-safe. Throws std::runtime_error.
std::string compile_object(bool scalar, llvm::function_ref<void(llvm::Module&)> fill);

// An object file, linked into this process.
class LoadedObject {
 public:
  explicit LoadedObject(std::string_view object);

  Entry entry() const { return entry_; }

 private:
  std::unique_ptr<llvm::orc::JITDylib, void (*)(llvm::orc::JITDylib*)> library_;
  Entry entry_ = nullptr;
};

}  // namespace trefoil::lanepipe
