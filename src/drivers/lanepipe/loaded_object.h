#pragma once

#include <memory>
#include <string_view>

#include "drivers/lanepipe/abi.h"

namespace llvm::orc {
class JITDylib;
}

namespace trefoil::lanepipe {

// An object file from compile_object(), linked into this process and made known to debuggers.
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
