#include "lower/passes/passes.h"

namespace trefoil::lower {
namespace {

// Mesa would build a branch for private memory, which has no atomics.
void confine_atomics(nir_shader* shader) {
  bool is_private = false;
  rewrite_intrinsics(shader, [&](nir_builder* b, nir_intrinsic_instr* atomic) noexcept {
    if (atomic->intrinsic != nir_intrinsic_deref_atomic &&
        atomic->intrinsic != nir_intrinsic_deref_atomic_swap) {
      return false;
    }
    nir_deref_instr* pointer = nir_src_as_deref(atomic->src[0]);
    const auto modes =
        static_cast<nir_variable_mode>(pointer->modes & (nir_var_mem_global | nir_var_mem_shared));
    is_private |= modes == 0;
    if (modes == 0 || modes == pointer->modes) return false;
    nir_src_rewrite(&atomic->src[0],
                    &nir_build_deref_cast(b, &pointer->def, modes, pointer->type, 0)->def);
    return true;
  });
  if (is_private) throw Failure("an atomic operation is on neither global nor local memory");
}

// Only now is it known which variables need memory at all.
void lay_out_variables(nir_shader* shader) {
  const nir_variable_mode modes = nir_var_function_temp | nir_var_mem_shared | nir_var_mem_constant;
  nir_remove_dead_variables(shader, modes, nullptr);
  shader->scratch_size = 0;
  shader->info.shared_size = 0;
  shader->constant_data_size = 0;
  nir_lower_vars_to_explicit_types(shader, nir_var_mem_generic | nir_var_mem_constant,
                                   glsl_get_cl_type_size_align);
}

std::vector<std::byte> take_constant_data(nir_shader* shader) {
  std::vector<std::byte> data(shader->constant_data_size);
  shader->constant_data_size = 0;
  nir_foreach_variable_with_modes_safe(variable, shader, nir_var_mem_constant) {
    if (variable->constant_initializer == nullptr) exec_node_remove(&variable->node);
  }
  if (!data.empty()) {
    nir_gather_explicit_io_initializers(shader, data.data(), data.size(), nir_var_mem_constant);
  }
  return data;
}

}  // namespace

std::vector<std::byte> lower_memory(nir_shader* shader) {
  nir_lower_memcpy(shader);
  nir_lower_var_copies(shader);
  nir_lower_vars_to_ssa(shader);
  nir_opt_dce(shader);
  confine_atomics(shader);
  lay_out_variables(shader);
  nir_lower_explicit_io(shader, nir_var_mem_generic, nir_address_format_62bit_generic);
  nir_lower_explicit_io(shader, nir_var_mem_constant, nir_address_format_64bit_global);
  rewrite_intrinsics(shader, [](nir_builder* b, nir_intrinsic_instr* load) noexcept {
    if (load->intrinsic != nir_intrinsic_load_constant_base_ptr) return false;
    nir_def_replace(&load->def, load_argument(b, offsetof(HiddenArguments, constant_data), 64));
    return true;
  });
  std::vector<std::byte> data = take_constant_data(shader);
  nir_remove_dead_variables(
      shader, nir_var_function_temp | nir_var_mem_shared | nir_var_mem_constant, nullptr);
  return data;
}

}  // namespace trefoil::lower
