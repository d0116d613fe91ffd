#include "device/gallium/passes/passes.h"

namespace trefoil::device {

bool provide_private_memory(nir_shader* shader) {
  constexpr uint32_t widest_access = 16 * sizeof(uint64_t);
  if (shader->scratch_size != 0) return false;
  const auto note_access = [](nir_builder* b, nir_intrinsic_instr* access, void*) {
    if (access->intrinsic == nir_intrinsic_load_scratch ||
        access->intrinsic == nir_intrinsic_store_scratch) {
      b->shader->scratch_size = widest_access;
    }
    return false;
  };
  nir_shader_intrinsics_pass(shader, note_access, nir_metadata_all, nullptr);
  return shader->scratch_size != 0;
}

}  // namespace trefoil::device
