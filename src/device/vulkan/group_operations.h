#pragma once

#include <map>

#include "device/vulkan/writing.h"

namespace trefoil::device::vulkan {

// Writes a work-item's ids, barriers, and the operations of sub-groups.
class GroupOperations {
 public:
  explicit GroupOperations(Writing& writing) : writing_(writing), module_(writing.module) {}

  // False if the intrinsic is none of them.
  bool write(nir_intrinsic_instr* intrinsic);

  bool uses_sub_groups() const { return uses_sub_groups_; }

 private:
  void load_built_in(nir_def* result, SpvBuiltIn which, unsigned components);
  Id scope_of(mesa_scope scope);
  void write_barrier(const nir_intrinsic_instr* barrier);
  Id sub_group(SpvCapability capability);
  void write_reduction(nir_intrinsic_instr* reduction, SpvGroupOperation extent);

  Writing& writing_;
  Module& module_;
  std::map<SpvBuiltIn, Id> built_ins_;
  bool uses_sub_groups_ = false;
};

}  // namespace trefoil::device::vulkan
