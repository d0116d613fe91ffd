#include "device/caps.h"
#include "device/gallium/passes/passes.h"
#include "nir/run_pass.h"

namespace trefoil::device {
namespace {

bool knows_sub_groups(nir_shader* shader) {
  nir_shader_gather_info(shader, nir_shader_get_entrypoint(shader));
  bool knows = shader->info.uses_wide_subgroup_intrinsics;
  for (const auto value : {SYSTEM_VALUE_SUBGROUP_SIZE, SYSTEM_VALUE_SUBGROUP_INVOCATION,
                           SYSTEM_VALUE_SUBGROUP_ID, SYSTEM_VALUE_NUM_SUBGROUPS}) {
    knows |= BITSET_TEST(shader->info.system_values_read, value);
  }
  return knows;
}

// With images iris numbers work-items by columns or tiles. Scans need them by rows.
bool number_by_rows(nir_shader* shader) {
  const auto number = [](nir_builder* b, nir_intrinsic_instr* load, void*) {
    const bool wants_index = load->intrinsic == nir_intrinsic_load_local_invocation_index;
    if (!wants_index && load->intrinsic != nir_intrinsic_load_local_invocation_id) return false;
    b->cursor = nir_before_instr(&load->instr);
    nir_def* value = nir_iadd(b, nir_imul(b, nir_load_subgroup_id(b), nir_load_subgroup_size(b)),
                              nir_load_subgroup_invocation(b));
    if (!wants_index) {
      const uint16_t* fixed = b->shader->info.workgroup_size;
      nir_def* size = b->shader->info.workgroup_size_variable
                          ? nir_load_workgroup_size(b)
                          : nir_imm_ivec3(b, fixed[0], fixed[1], fixed[2]);
      nir_def* width = nir_channel(b, size, 0);
      nir_def* height = nir_channel(b, size, 1);
      nir_def* row = nir_udiv(b, value, width);
      value = nir_vec3(b, nir_umod(b, value, width), nir_umod(b, row, height),
                       nir_udiv(b, row, height));
    }
    nir_def_replace(&load->def, nir_u2uN(b, value, load->def.bit_size));
    return true;
  };
  return nir_shader_intrinsics_pass(shader, number, nir_metadata_control_flow, nullptr);
}

}  // namespace

void lower_for_iris(nir_shader* shader, const Caps& caps) {
  if (!knows_sub_groups(shader)) return;
  if (shader->info.num_images + shader->info.num_textures != 0) RUN_PASS(number_by_rows, shader);
  // It would choose by the size of the group, and the groups of one launch must agree.
  if (shader->info.subgroup_size < SUBGROUP_SIZE_REQUIRE_8) {
    const bool fits = 16 * caps.max_subgroups >= caps.max_block_threads;
    shader->info.subgroup_size = fits ? SUBGROUP_SIZE_REQUIRE_16 : SUBGROUP_SIZE_REQUIRE_32;
  }
}

}  // namespace trefoil::device
