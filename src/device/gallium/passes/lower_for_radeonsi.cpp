#include "device/caps.h"
#include "device/gallium/passes/passes.h"
#include "nir/run_pass.h"

namespace trefoil::device {
namespace {

// It packs pairs of 16-bit operations, and its LLVM back end has no such high product.
void widen_high_products(nir_shader* shader) {
  const auto wider_size = [](const nir_instr* instruction, void*) {
    if (instruction->type != nir_instr_type_alu) return 0U;
    const nir_alu_instr* alu = nir_instr_as_alu(instruction);
    const bool high = alu->op == nir_op_imul_high || alu->op == nir_op_umul_high;
    return high && alu->def.bit_size < 32 ? 32U : 0U;
  };
  RUN_PASS(nir_lower_bit_size, shader, wider_size, nullptr);
}

// NIR does not know that AMD's own form of a load can wait, and would delete a loop that does
// nothing else. This fence keeps the loop, and costs no instruction.
bool keep_waiting_loops(nir_shader* shader) {
  const auto fence = [](nir_builder* b, nir_intrinsic_instr* load, void*) {
    if (load->intrinsic != nir_intrinsic_load_global ||
        !(nir_intrinsic_access(load) & ACCESS_VOLATILE)) {
      return false;
    }
    b->cursor = nir_after_instr(&load->instr);
    nir_scoped_memory_barrier(b, SCOPE_SUBGROUP, NIR_MEMORY_ACQUIRE, nir_var_mem_global);
    return true;
  };
  return nir_shader_intrinsics_pass(shader, fence, nir_metadata_control_flow, nullptr);
}

// It takes the size of a writable image's descriptor from these bits, and NIR sets them for the
// read-only images too, whose slots have the same numbers.
void mark_writable_buffers(nir_shader* shader) {
  BITSET_ZERO(shader->info.image_buffers);
  nir_foreach_variable_with_modes(variable, shader, nir_var_image | nir_var_uniform) {
    if (glsl_type_is_image(variable->type) && !(variable->data.access & ACCESS_NON_WRITEABLE) &&
        glsl_get_sampler_dim(variable->type) == GLSL_SAMPLER_DIM_BUF) {
      BITSET_SET(shader->info.image_buffers, variable->data.binding);
    }
  }
}

// A sampler lies in the slot of the texture with its number, and only the slots of used textures
// are uploaded.
void use_slots_of_samplers(nir_shader* shader) {
  const unsigned samplers = BITSET_LAST_BIT(shader->info.samplers_used);
  for (unsigned slot = 0; slot < samplers; ++slot) BITSET_SET(shader->info.textures_used, slot);
}

}  // namespace

void lower_for_radeonsi(nir_shader* shader, const Caps& caps) {
  // That is the only size that it can be asked for. Other kernels have the screen's.
  if (shader->info.subgroup_size == SUBGROUP_SIZE_REQUIRE_64 || caps.subgroup_sizes == 64) {
    shader->info.subgroup_size = SUBGROUP_SIZE_API_CONSTANT;
  }
  // From RDNA 4 on, the work-items of a wave would otherwise be a tile.
  shader->info.derivative_group = DERIVATIVE_GROUP_LINEAR;
  // A fence only waits, and leaves stale lines in the cache. A work-group shares one cache.
  RUN_PASS(mark_coherent_accesses, shader);
  RUN_PASS(keep_waiting_loops, shader);
  // Its own lowering loses bytes of a word that is not aligned.
  widen_global_accesses(shader);
  RUN_PASS(widen_high_products, shader);
  RUN_PASS(mark_writable_buffers, shader);
  RUN_PASS(use_slots_of_samplers, shader);
}

}  // namespace trefoil::device
