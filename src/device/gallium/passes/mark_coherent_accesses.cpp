#include "device/gallium/passes/passes.h"

namespace trefoil::device {

void mark_coherent_accesses(nir_shader* shader) {
  bool fenced = false;
  for_each_instruction(shader, nir_instr_type_intrinsic, [&](nir_instr* instruction) {
    const auto* barrier = nir_instr_as_intrinsic(instruction);
    fenced |= barrier->intrinsic == nir_intrinsic_barrier &&
              nir_intrinsic_memory_scope(barrier) >= SCOPE_QUEUE_FAMILY &&
              (nir_intrinsic_memory_modes(barrier) & nir_var_mem_global);
  });
  for_each_instruction(shader, nir_instr_type_intrinsic, [&](nir_instr* instruction) {
    auto* access = nir_instr_as_intrinsic(instruction);
    if (access->intrinsic != nir_intrinsic_load_global &&
        access->intrinsic != nir_intrinsic_store_global) {
      return;
    }
    const gl_access_qualifier flags = nir_intrinsic_access(access);
    if (fenced || (flags & ACCESS_VOLATILE)) {
      nir_intrinsic_set_access(access, gl_access_qualifier(flags | ACCESS_COHERENT));
    }
  });
}

}  // namespace trefoil::device
