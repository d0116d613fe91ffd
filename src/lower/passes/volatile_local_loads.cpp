#include "lower/passes/passes.h"
#include "nir/access.h"

namespace trefoil::lower {

bool fence_volatile_local_loads(nir_shader* shader) {
  return rewrite_intrinsics(shader, [](nir_builder* b, nir_intrinsic_instr* instruction) noexcept {
    const auto access = MemoryAccess::of(&instruction->instr);
    if (!access || !access->is_load() || access->is_plain() ||
        (access->place().spaces & nir_var_mem_shared) == 0) {
      return false;
    }
    _nir_build_barrier(b, {.memory_scope = SCOPE_WORKGROUP,
                           .memory_semantics = NIR_MEMORY_ACQ_REL,
                           .memory_modes = nir_var_mem_shared});
    return true;
  });
}

}  // namespace trefoil::lower
