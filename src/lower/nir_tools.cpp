#include "lower/nir_tools.h"

#include <mutex>

namespace trefoil::lower {

void ShaderDeleter::operator()(nir_shader* shader) const { ralloc_free(shader); }

nir_function_impl* root_function(nir_shader* shader) {
  nir_foreach_entrypoint(function, shader) return function->impl;
  return nullptr;
}

std::vector<nir_instr*> instructions_of(nir_function_impl* function, nir_instr_type type) {
  std::vector<nir_instr*> found;
  nir_foreach_block(block, function) {
    nir_foreach_instr(instruction, block) {
      if (instruction->type == type) found.push_back(instruction);
    }
  }
  return found;
}

void hold_types() {
  static std::once_flag once;
  std::call_once(once, glsl_type_singleton_init_or_ref);
}

nir_def* load_argument(nir_builder* b, size_t offset, unsigned bit_size) {
  const auto base = static_cast<unsigned>(offset);
  return _nir_build_load_ubo(
      b, 1, bit_size, nir_imm_int(b, 0), nir_imm_int(b, static_cast<int>(base)),
      {.align_mul = 16, .align_offset = base % 16, .range_base = base, .range = bit_size / 8});
}

std::optional<size_t> argument_offset(const nir_intrinsic_instr* load) {
  if (load->intrinsic != nir_intrinsic_load_ubo || !nir_src_is_const(load->src[1])) {
    return std::nullopt;
  }
  return nir_src_as_uint(load->src[1]);
}

nir_deref_instr* local_variable(nir_builder* b, const glsl_type* type) {
  return nir_build_deref_var(b, nir_local_variable_create(b->impl, type, nullptr));
}

void work_group_barrier(nir_builder* b, nir_variable_mode modes) {
  _nir_build_barrier(b, {.execution_scope = SCOPE_WORKGROUP,
                         .memory_scope = SCOPE_WORKGROUP,
                         .memory_semantics = NIR_MEMORY_ACQ_REL,
                         .memory_modes = modes});
}

nir_def* linear_index(nir_builder* b, nir_def* id, nir_def* size) {
  nir_def* row = nir_iadd(b, nir_imul(b, nir_channel(b, id, 2), nir_channel(b, size, 1)),
                          nir_channel(b, id, 1));
  return nir_iadd(b, nir_imul(b, row, nir_channel(b, size, 0)), nir_channel(b, id, 0));
}

nir_def* volume(nir_builder* b, nir_def* size) {
  return nir_imul(b, nir_imul(b, nir_channel(b, size, 0), nir_channel(b, size, 1)),
                  nir_channel(b, size, 2));
}

nir_def* local_linear_id(nir_builder* b) {
  nir_def* id = nir_load_local_invocation_id(b);
  return linear_index(b, id, nir_load_workgroup_size(b));
}

nir_def* work_group_item_count(nir_builder* b) { return volume(b, nir_load_workgroup_size(b)); }

nir_def* sub_group_count(nir_builder* b, nir_def* item_count) {
  nir_def* size = nir_load_subgroup_size(b);
  return nir_udiv(b, nir_iadd_imm(b, nir_iadd(b, item_count, size), -1), size);
}

nir_def* sub_group_item_count(nir_builder* b) {
  nir_def* size = nir_load_subgroup_size(b);
  nir_def* before = nir_imul(b, nir_load_subgroup_id(b), size);
  return nir_umin(b, size, nir_isub(b, work_group_item_count(b), before));
}

}  // namespace trefoil::lower
