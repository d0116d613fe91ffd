#pragma once

// The translator fails on much of LLVM's debug information, and -g must never fail a build. So it
// sees none: positions pass through it as calls, which then become OpLine.

#include <cstdint>
#include <string>
#include <vector>

#include "spirv/editable_module.h"

namespace llvm {
class Module;
}

namespace trefoil::compiler {

class LineMarks {
 public:
  // Takes all debug information out of the module.
  explicit LineMarks(llvm::Module& module);

  void replace_calls(spirv::EditableModule& module) const;

 private:
  struct Line {
    std::string file;  // Empty where there is no position.
    uint32_t line = 0;
    uint32_t column = 0;
  };

  std::vector<Line> lines_;
};

}  // namespace trefoil::compiler
