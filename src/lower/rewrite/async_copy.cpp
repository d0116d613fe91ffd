#include "lower/rewrite/rewrites.h"

namespace trefoil::lower {

// The group's work-items share out the elements and copy them at once, so that waiting for the
// event is a barrier, which is what Mesa makes of it.
bool rewrite_async_copy(Slice& slice, Instruction instruction) {
  if (instruction.opcode() != SpvOpGroupAsyncCopy) return false;
  const spirv::ModuleIndex& module = slice.module();
  const Instruction destination = module.type_of(instruction[4]);
  const nir_variable_mode to_mode = mode_of(destination);
  const nir_variable_mode from_mode = mode_of(module.type_of(instruction[5]));

  Instruction scalar = module.definition(destination[3]);
  unsigned components = 1;
  if (scalar.opcode() == SpvOpTypeVector) {
    components = util_next_power_of_two(scalar[3]);
    scalar = module.definition(scalar[2]);
  }
  if (scalar.opcode() != SpvOpTypeInt && scalar.opcode() != SpvOpTypeFloat) {
    throw CodeFailure("an asynchronous copy needs elements of a scalar or vector type");
  }
  const glsl_type* element =
      glsl_vector_type(glsl_get_base_type(glsl_uintN_t_type(scalar[2])), components);

  slice.expand(instruction, instruction.from(4), [=](nir_builder* b, auto operands, auto) {
    nir_def* count = nir_u2u32(b, operands[2]);
    nir_def* stride = nir_u2u64(b, operands[3]);
    const auto element_at = [&](nir_def* pointer, nir_variable_mode mode, nir_def* index) {
      index = nir_u2u64(b, index);
      nir_deref_instr* first =
          nir_build_deref_cast(b, pointer, mode, element, glsl_get_cl_size(element));
      return nir_build_deref_ptr_as_array(
          b, first, mode == nir_var_mem_shared ? index : nir_imul(b, index, stride));
    };
    build_for(b, local_linear_id(b), count, work_group_item_count(b), [&](nir_def* index) {
      nir_def* value = nir_load_deref(b, element_at(operands[1], from_mode, index));
      nir_store_deref(b, element_at(operands[0], to_mode, index), value, ~0U);
    });
    return operands[4];
  });
  return true;
}

}  // namespace trefoil::lower
