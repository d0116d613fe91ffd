#pragma once

#include <map>
#include <optional>
#include <vector>

#include "program/kernel_info.h"
#include "spirv/instruction.h"

namespace trefoil::compiler {

// Which blocks the functions of an executable enqueue.
class EnqueuedBlocks {
 public:
  // Takes every instruction, in the module's order.
  void add(spirv::Instruction instruction);

  size_t count() const { return kernels_.size(); }
  // Set if that entry point's function is a block's. Throws BadInput.
  std::optional<uint32_t> number_of(spirv::Id function) const;
  // Sets `enqueues` and `blocks`. Throws BadInput.
  void describe(spirv::Id function, KernelInfo& kernel) const;

 private:
  struct Function {
    std::vector<spirv::Id> callees;
    std::vector<spirv::Id> blocks;
    bool enqueues = false;
  };
  using Numbers = std::map<spirv::Id, uint32_t>;

  std::optional<uint32_t> find(const Numbers& numbers, spirv::Id function) const;

  bool may_enqueue_ = false;
  std::map<spirv::Id, Function> functions_;
  Function* current_ = nullptr;
  Numbers invokes_;
  Numbers kernels_;
};

}  // namespace trefoil::compiler
