#pragma once

#include <map>
#include <utility>

#include "device/vulkan/writing.h"

namespace trefoil::device::vulkan {

// Writes the accesses to local and private memory. Vulkan has no addresses for them, so each is an
// array.
class IndexedMemory {
 public:
  explicit IndexedMemory(Writing& writing) : writing_(writing), module_(writing.module) {}

  // False if the intrinsic is no such access.
  bool write(nir_intrinsic_instr* access);

 private:
  Id index_of(nir_scalar offset, unsigned shift, bool may_wrap, unsigned depth = 0);
  Id element_index(const nir_src& offset, uint32_t more, uint32_t element_bytes, bool may_wrap);

  Id local_pointer(const nir_src& offset, uint32_t more, unsigned bit_size, unsigned components);
  void access_local(nir_intrinsic_instr* access, nir_def* value, const nir_src& offset);

  Id private_pointer(const nir_src& offset, uint32_t more, unsigned bit_size);

  Writing& writing_;
  Module& module_;
  std::map<Id, Id> local_arrays_;  // By the type of an element.
  Id private_array_ = 0;
};

}  // namespace trefoil::device::vulkan
