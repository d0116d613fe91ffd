#pragma once

#include <map>
#include <utility>

#include "device/vulkan/writing.h"

namespace trefoil::device::vulkan {

// Writes the accesses through addresses, and the loads of pushed arguments.
class GlobalMemory {
 public:
  explicit GlobalMemory(Writing& writing);

  // False if the intrinsic is none of them.
  bool write(nir_intrinsic_instr* access);

 private:
  void declare_pushed_arguments();
  void load_pushed_argument(nir_intrinsic_instr* load);

  Id pointer_to(const nir_def* value, const nir_src& address, unsigned flags);
  Words memory_operands(const nir_intrinsic_instr* access, SpvMemoryAccessMask publication);

  Writing& writing_;
  Module& module_;
  bool is_fenced_ = false;
  Id pushed_ = 0;
  std::map<uint32_t, uint32_t> pushed_members_;  // By offset.
  std::map<std::pair<Id, unsigned>, Id> blocks_;
};

}  // namespace trefoil::device::vulkan
