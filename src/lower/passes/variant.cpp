#include <algorithm>

#include "lower/passes/passes.h"

namespace trefoil::lower {
namespace {

bool fold_whole_range(nir_shader* shader) {
  return rewrite_intrinsics(shader, [](nir_builder* b, nir_intrinsic_instr* load) noexcept {
    const std::optional<size_t> offset = argument_offset(load);
    if (!offset) return false;
    // What comes before the global size says where the launch begins.
    if (*offset < offsetof(HiddenArguments, global_size)) {
      nir_def_replace(&load->def, nir_imm_int64(b, 0));
      return true;
    }
    const size_t axis =
        (*offset - offsetof(HiddenArguments, enqueued_group_size)) / sizeof(uint32_t);
    if (axis >= 3) return false;
    nir_def_replace(&load->def, nir_channel(b, nir_load_workgroup_size(b), axis));
    return true;
  });
}

}  // namespace

bool fold_variant(nir_shader* shader, const LaunchPromise& variant) {
  bool progress = variant.whole_range && fold_whole_range(shader);
  std::ranges::copy(variant.group_size, shader->info.workgroup_size);
  shader->info.workgroup_size_variable = variant.group_size[0] == 0;
  const nir_lower_compute_system_values_options options{};
  progress |= nir_lower_compute_system_values(shader, &options);
  return progress;
}

}  // namespace trefoil::lower
