#include "drivers/lanepipe/inspect.h"

#include <algorithm>

#include "drivers/lanepipe/instructions.h"
#include "drivers/lanepipe/passes/passes.h"
#include "drivers/lanepipe/remarks.h"
#include "drivers/lanepipe/runtime/version.h"
#include "nir/positions.h"
#include "pipe/p_defines.h"
#include "util/default_arithmetic.h"
#include "util/stage.h"

namespace trefoil::lanepipe {
namespace {

constexpr uint32_t groups_on_each_axis = 64;

unsigned axes_read(nir_shader* shader) {
  // Arithmetic on all three would count as reading them.
  nir_lower_alu_to_scalar(shader, nullptr, nullptr);
  nir_copy_prop(shader);
  nir_opt_dce(shader);
  unsigned read = 1;
  for_each_reached_instruction(&nir_shader_get_entrypoint(shader)->cf_node, [&](nir_instr* each) {
    if (each->type != nir_instr_type_intrinsic) return;
    const nir_intrinsic_instr* load = nir_instr_as_intrinsic(each);
    if (load->intrinsic == nir_intrinsic_load_global_invocation_id ||
        load->intrinsic == nir_intrinsic_load_local_invocation_id ||
        load->intrinsic == nir_intrinsic_load_workgroup_id) {
      read |= nir_def_components_read(&load->def);
    }
  });
  return util_last_bit(read);
}

Variant typical_variant(nir_shader* shader) {
  constexpr std::array<std::array<uint32_t, 3>, 3> blocks{{{256, 1, 1}, {16, 16, 1}, {16, 4, 4}}};
  const unsigned axes = axes_read(shader);
  BoundLaunch launch{.block = blocks.at(axes - 1), .grid{1, 1, 1}, .memory{.largest_object = 0}};
  if (!shader->info.workgroup_size_variable) {
    std::ranges::copy(shader->info.workgroup_size, launch.block.begin());
  }
  std::fill_n(launch.grid.begin(), axes, groups_on_each_axis);
  launch.textures.fill({.format = PIPE_FORMAT_R8G8B8A8_UNORM});
  launch.images.fill({.format = PIPE_FORMAT_R8G8B8A8_UNORM});
  launch.samplers.fill({.wrap = PIPE_TEX_WRAP_CLAMP_TO_EDGE});
  for (const auto& [offset, name] : SourceMap(shader).arguments) {
    const uint64_t slot = offset / sizeof(uint64_t);
    if (slot < 64) launch.memory.bound_arguments |= uint64_t{1} << slot;
  }
  launch.memory.separate_arguments = launch.memory.bound_arguments;
  return variant_for(traits_of(shader), launch);
}

template <typename Describe>
std::string inspect(nir_shader* shader, Describe describe) {
  const DefaultArithmetic arithmetic;
  const Stage stage(shader->info.name, "inspecting");
  Variant variant = typical_variant(shader);
  specialize(shader, variant);
  return describe(variant, plans_for(*shader, variant).front());
}

}  // namespace

std::string remarks_on(nir_shader* shader) {
  return inspect(shader, [&](const Variant& variant, const Plan& plan) {
    return remarks_on(*shader, variant, plan, plan.text());
  });
}

std::string assembly_of(nir_shader* shader) {
  return inspect(shader, [&](const Variant& variant, const Plan& plan) {
    const Arrangement arranged = arrange(*shader, variant, plan.approach).value();
    return compile_assembly(treatment_for(arranged, variant), [&](llvm::Module& module) {
      emit_kernel(module, arranged.shader.get(), arranged.variant, arranged.packs, plan.gang,
                  first_style(variant));
    });
  });
}

}  // namespace trefoil::lanepipe
