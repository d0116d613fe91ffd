#pragma once

#include <deque>
#include <map>
#include <set>

#include "drivers/lanepipe/debug/debug_info.h"
#include "drivers/lanepipe/emit/emit.h"
#include "drivers/lanepipe/emit/emitter.h"
#include "drivers/lanepipe/emit/supply.h"

namespace trefoil::lanepipe {

// A kernel and the functions that it calls, while their code is made. A called function works on
// one masked vector, and has a copy for each set of parameters that it gets as scalars.
class ProgramEmitter {
 public:
  ProgramEmitter(llvm::Module& module, nir_shader* shader, const Variant& variant);

  const Variant& variant;
  const bool keeps_partial_sums;
  bool expects_failures = false;
  std::optional<Supply> supply;    // For code that refills its lanes.
  std::optional<DebugInfo> debug;  // For a shader that has positions.

  Emitted emit(const Packs& packs, const Gang& gang, Style style);
  void emit_call(Emitter& caller, const nir_call_instr* call);

  // Whether running the instruction twice could show outside the work-item.
  bool has_effect(nir_instr* instruction);
  // Second copies of code are rationed, since compile time grows with them.
  bool afford_copy(unsigned instructions);
  // For one work-item. The last word takes the stores of inactive lanes.
  uint64_t scratch_bytes() const;
  void note_slow_access(const nir_instr* access, const Shape& address);

 private:
  struct Callee {
    nir_function* source;
    std::vector<bool> vectors;  // For each parameter.

    // NOLINTNEXTLINE(modernize-use-nullptr): Clang 15 takes the ordering's zero for a pointer.
    auto operator<=>(const Callee&) const = default;
  };

  llvm::Function* declare(llvm::FunctionType* type, const char* name, bool exported);
  void emit_flat(Emitter& emitter, Style style);
  void emit_refilled(Emitter& emitter);
  void emit_callee(const Callee& callee, llvm::Function* function, Gang gang);

  llvm::Module& module_;
  nir_shader* shader_;
  std::map<Callee, llvm::Function*> callees_;
  std::deque<Callee> waiting_;
  std::map<const nir_function*, bool> effects_;
  unsigned copy_budget_ = 0;
  bool gives_up_ = false;
  std::vector<SlowAccess> slow_accesses_;
};

}  // namespace trefoil::lanepipe
