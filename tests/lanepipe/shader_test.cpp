#include "shader_test.h"

namespace trefoil::lanepipe {

ShaderTest::ShaderTest() {
  glsl_type_singleton_init_or_ref();
  builder_ = nir_builder_init_simple_shader(MESA_SHADER_KERNEL, &nir_options(), "test");
}

ShaderTest::~ShaderTest() {
  ralloc_free(b->shader);
  glsl_type_singleton_decref();
}

nir_def* ShaderTest::argument(unsigned slot, unsigned bits) {
  nir_def* value = nir_load_ubo(b, 1, bits, nir_imm_int(b, 0), nir_imm_int(b, int(slot) * 8));
  nir_intrinsic_set_range(nir_instr_as_intrinsic(value->parent_instr), UINT32_MAX);
  return value;
}

nir_def* ShaderTest::id(unsigned axis, unsigned bits) {
  return nir_u2uN(b, nir_channel(b, nir_load_global_invocation_id(b, 64), axis), bits);
}

nir_def* ShaderTest::element(unsigned slot, nir_def* index) {
  nir_def* base = argument(slot);
  return nir_iadd(b, base, nir_ishl_imm(b, nir_i2i64(b, index), 2));
}

void ShaderTest::barrier() { nir_intrinsic_set_execution_scope(nir_barrier(b), SCOPE_WORKGROUP); }

nir_def* ShaderTest::repeat(nir_def* end, llvm::function_ref<nir_def*(nir_def*, nir_def*)> body) {
  nir_variable* turn = nir_local_variable_create(b->impl, glsl_int_type(), "turn");
  nir_variable* sum = nir_local_variable_create(b->impl, glsl_int_type(), "sum");
  nir_store_var(b, turn, nir_imm_int(b, 0), 1);
  nir_store_var(b, sum, nir_imm_int(b, 0), 1);
  nir_loop* loop = nir_push_loop(b);
  nir_def* counter = nir_load_var(b, turn);
  nir_break_if(b, nir_ige(b, counter, end));
  nir_store_var(b, sum, body(counter, nir_load_var(b, sum)), 1);
  nir_store_var(b, turn, nir_iadd_imm(b, counter, 1), 1);
  nir_pop_loop(b, loop);
  return nir_load_var(b, sum);
}

nir_function_impl* ShaderTest::function() {
  nir_lower_vars_to_ssa(b->shader);
  nir_copy_prop(b->shader);
  nir_opt_dce(b->shader);
  nir_index_ssa_defs(b->impl);
  nir_metadata_require(b->impl, nir_metadata_control_flow);
  nir_index_instrs(b->impl);
  return b->impl;
}

std::vector<nir_instr*> ShaderTest::accesses(AccessInfo::Kind kind) {
  std::vector<nir_instr*> found;
  for_each_instruction(&function()->cf_node, [&](nir_instr* instruction) {
    const auto access = access_of(instruction);
    if (access && access->kind == kind && access->space == Space::global) {
      found.push_back(instruction);
    }
  });
  return found;
}

std::vector<std::string> ShaderTest::results() {
  std::vector<std::string> values;
  for (nir_instr* write : accesses(AccessInfo::Kind::store)) {
    values.push_back(expression(source(nir_instr_as_intrinsic(write)->src[0])));
  }
  return values;
}

std::string expression(nir_scalar value) {
  if (nir_scalar_is_const(value)) return std::to_string(nir_scalar_as_int(value));
  if (const auto access = access_of(value.def->parent_instr)) {
    if (access->space != Space::arguments) return "[" + expression(access->address) + "]";
    return "a" + std::to_string(nir_scalar_as_uint(access->address) / 8);
  }
  if (nir_scalar_is_intrinsic(value)) {
    const bool group = nir_scalar_intrinsic_op(value) == nir_intrinsic_load_workgroup_id;
    return (group ? "group" : "position") + std::to_string(value.comp);
  }
  const nir_op_info& info = nir_op_infos[operation_of(value)];
  std::string text = info.name;
  for (unsigned index = 0; index < info.num_inputs; ++index) {
    text += (index == 0 ? "(" : ", ") + expression(operand(value, index));
  }
  return text + ")";
}

}  // namespace trefoil::lanepipe
