#include "lower/passes/passes.h"

namespace trefoil::lower {

void lower_arguments(nir_shader* shader, const ArgumentLayout& layout) {
  std::vector<nir_variable*> values;
  nir_foreach_uniform_variable(variable, shader) {
    if (glsl_type_is_sampler(variable->type) || glsl_type_is_texture(variable->type)) continue;
    variable->data.driver_location = layout.offsets.at(variable->data.location);
    values.push_back(variable);
  }
  nir_lower_explicit_io(shader, nir_var_uniform, nir_address_format_32bit_offset_as_64bit);
  rewrite_intrinsics(shader, [&](nir_builder* b, nir_intrinsic_instr* load) noexcept {
    if (load->intrinsic != nir_intrinsic_load_kernel_input) return false;
    nir_def_replace(&load->def,
                    _nir_build_load_ubo(b, load->num_components, load->def.bit_size,
                                        nir_imm_int(b, 0), load->src[0].ssa,
                                        {.align_mul = nir_intrinsic_align_mul(load),
                                         .align_offset = nir_intrinsic_align_offset(load),
                                         .range = layout.size}));
    return true;
  });
  for (nir_variable* variable : values) exec_node_remove(&variable->node);

  nir_variable* block = nir_variable_create(
      shader, nir_var_mem_ubo, glsl_array_type(glsl_uint8_t_type(), layout.size, 1), "arguments");
  block->data.explicit_binding = true;
  shader->num_uniforms = layout.size;
  shader->info.num_ubos = 1;
  shader->info.first_ubo_is_default_ubo = true;
}

}  // namespace trefoil::lower
