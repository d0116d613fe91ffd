#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "drivers/lanepipe/debug/scopes.h"
#include "llvm/IR/DIBuilder.h"

namespace llvm {
class AllocaInst;
}

namespace trefoil::lanepipe {

class Emitter;

// The DWARF of a shader that has a source map. The emitter tells it where it is, one function after
// the other.
class DebugInfo {
 public:
  DebugInfo(llvm::Module& module, const nir_shader* shader);

  void begin_function(Emitter& emitter);
  // The emitter has got a work-item's private memory.
  void begin_work_item(Emitter& emitter);
  void before(Emitter& emitter, const nir_instr* instruction);
  void end_block(Emitter& emitter) const;
  void finish() { builder_.finalize(); }

 private:
  struct Declared {
    const nir_intrinsic_instr* mark;
    VariableNote note;
  };

  std::vector<Declared> variables_of(nir_function_impl* function) const;
  void declare_variables(Emitter& emitter);
  void declare(Emitter& emitter, const Declared& variable, PositionId position);

  llvm::DIBuilder builder_;
  const nir_shader* shader_;
  SourceMap map_;

  // Of the current function. It has no scopes if it has no positions.
  std::optional<Scopes> scopes_;
  // What the debugger needs in order to find variables; see debug_info.cpp.
  llvm::AllocaInst* record_ = nullptr;
  std::map<int, unsigned> slots_;  // By variable.
  std::map<std::pair<llvm::DILocalScope*, int>, llvm::DILocalVariable*> variables_;
  std::set<std::pair<uint32_t, uint32_t>> arguments_;  // Functions and numbers.
};

}  // namespace trefoil::lanepipe
