#include "lower/passes/passes.h"
#include "nir/access.h"
#include "nir/run_pass.h"

namespace trefoil::lower {
namespace {

// The block holds OpenCL's numbers, CL_R and CL_SNORM_INT8 onwards. SPIR-V's start at zero.
constexpr int first_channel_order = 0x10B0;
constexpr int first_channel_type = 0x10D0;

bool lower_format_queries(nir_shader* shader, const ArgumentLayout& layout) {
  return rewrite_intrinsics(shader, [&](nir_builder* b, nir_intrinsic_instr* query) noexcept {
    const bool is_order = query->intrinsic == nir_intrinsic_image_deref_order;
    if (!is_order && query->intrinsic != nir_intrinsic_image_deref_format) return false;
    const size_t offset =
        layout.offsets[nir_intrinsic_get_var(query, 0)->data.location] +
        (is_order ? offsetof(ImageArgument, channel_order) : offsetof(ImageArgument, channel_type));
    nir_def_replace(&query->def,
                    nir_iadd_imm(b, load_argument(b, offset, 32),
                                 -(is_order ? first_channel_order : first_channel_type)));
    return true;
  });
}

// Mesa gives every texture read 32 bits, whatever uses it.
bool access_halves_as_floats(nir_shader* shader) {
  return rewrite_intrinsics(shader, [](nir_builder* b, nir_intrinsic_instr* access) noexcept {
    if (access->intrinsic == nir_intrinsic_image_deref_store &&
        nir_intrinsic_src_type(access) == nir_type_float16) {
      nir_src_rewrite(&access->src[3], nir_f2f32(b, access->src[3].ssa));
      nir_intrinsic_set_src_type(access, nir_type_float32);
      return true;
    }
    if (access->intrinsic != nir_intrinsic_image_deref_load ||
        nir_intrinsic_dest_type(access) != nir_type_float16) {
      return false;
    }
    access->def.bit_size = 32;
    nir_intrinsic_set_dest_type(access, nir_type_float32);
    b->cursor = nir_after_instr(&access->instr);
    nir_def* halves = nir_f2f16_rtne(b, &access->def);
    nir_def_rewrite_uses_after(&access->def, halves, halves->parent_instr);
    return true;
  });
}

// Null if that is not known.
nir_variable* variable_behind(const nir_deref_instr* pointer) {
  while (pointer != nullptr && pointer->deref_type == nir_deref_type_cast) {
    const nir_deref_instr* parent = nir_deref_instr_parent(pointer);
    pointer = parent != nullptr ? parent : addressed_by(pointer->parent.ssa->parent_instr);
  }
  return pointer != nullptr && pointer->deref_type == nir_deref_type_var ? pointer->var : nullptr;
}

// No driver can choose between images or samplers while a kernel runs.
void name_variables(nir_shader* shader) {
  nir_builder b = nir_builder_create(nir_shader_get_entrypoint(shader));
  for (nir_instr* instruction : instructions_of(b.impl, nir_instr_type_deref)) {
    nir_deref_instr* deref = nir_instr_as_deref(instruction);
    const bool opaque = glsl_type_is_image(deref->type) || glsl_type_is_sampler(deref->type) ||
                        glsl_type_is_texture(deref->type);
    if (!opaque || deref->deref_type == nir_deref_type_var) continue;
    nir_variable* variable = variable_behind(deref);
    if (variable == nullptr || variable->type != deref->type) {
      throw CodeFailure("an image or a sampler is chosen while the kernel runs");
    }
    b.cursor = nir_before_instr(instruction);
    nir_def_replace(&deref->def, &nir_build_deref_var(&b, variable)->def);
  }
  nir_metadata_preserve(b.impl, nir_metadata_control_flow);
  RUN_PASS(nir_opt_dce, shader);
}

}  // namespace

std::vector<device::SamplerState> lower_images(nir_shader* shader, const ArgumentLayout& layout,
                                               const Target& target) {
  name_variables(shader);
  lower_format_queries(shader, layout);
  RUN_PASS(access_halves_as_floats, shader);
  RUN_PASS(nir_dedup_inline_samplers, shader);

  std::vector<device::SamplerState> samplers;
  nir_foreach_uniform_variable(variable, shader) {
    const auto& sampler = variable->data.sampler;
    if (!glsl_type_is_sampler(variable->type) || !sampler.is_inline_sampler) continue;
    variable->data.location = static_cast<int>(layout.offsets.size() + samplers.size());
    samplers.push_back({.addressing = static_cast<device::Addressing>(sampler.addressing_mode),
                        .linear = sampler.filter_mode == SAMPLER_FILTER_MODE_LINEAR,
                        .normalized = sampler.normalized_coordinates != 0});
  }
  RUN_PASS(nir_lower_readonly_images_to_tex, shader, true);
  RUN_PASS(nir_lower_cl_images, shader, !target.images_as_deref, !target.samplers_as_deref);
  return samplers;
}

}  // namespace trefoil::lower
