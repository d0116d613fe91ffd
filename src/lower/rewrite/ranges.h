#pragma once

// A kernel's ndrange_t, and the blocks that it is for.

#include <array>

#include "lower/rewrite/handles.h"

namespace trefoil::lower {

// Its values have 64 bits. Past the last dimension an offset is 0 and a size is 1.
struct DeviceRange {
  nir_def* dimensions;
  std::array<nir_def*, 3> offset;
  std::array<nir_def*, 3> global;
  std::array<nir_def*, 3> local;
  nir_def* has_local;

  // It saturates far above any device's limit.
  static nir_def* volume(nir_builder* b, const std::array<nir_def*, 3>& size);
};

// SPIR-V has a range by value, and LLVM's translator passes a pointer to it.
class RangeOperand {
 public:
  RangeOperand(const spirv::ModuleIndex& module, Id operand);

  // How many values an expansion gets for it, which must be the last of `operands`.
  size_t count() const;
  DeviceRange read(nir_builder* b, std::span<nir_def* const> operands) const;

 private:
  std::optional<nir_variable_mode> space_;
};

// Of the block that the instruction enqueues or asks about.
uint32_t block_number(const spirv::ModuleIndex& module, Instruction instruction);

}  // namespace trefoil::lower
