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

struct Treatment {
  bool scalar = false;      // LLVM may look for vectors itself.
  bool long_loops = false;  // It may unroll them too.
  bool ordered = false;     // LLVM must not schedule the instructions anew.
  std::string_view kernel;  // Its name, for messages.
};

// Optimises what `fill` puts into a module, and returns it as an object file for the host target.
// Thread-safe. Throws CodeFailure.
std::string compile_object(Treatment treatment, llvm::function_ref<void(llvm::Module&)> fill);

// An object file, linked into this process.
class LoadedObject {
 public:
  // `name` is for profilers.
  LoadedObject(std::string_view object, std::string_view name);

  Entry entry() const { return entry_; }

 private:
  std::unique_ptr<llvm::orc::JITDylib, void (*)(llvm::orc::JITDylib*)> library_;
  Entry entry_ = nullptr;
};

}  // namespace trefoil::lanepipe
