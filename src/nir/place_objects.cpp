#include "nir/place_objects.h"

#include <algorithm>
#include <bit>

#include "nir/access.h"

namespace trefoil {
namespace {

// Programs read arrays of bytes and of floats as vectors, as other compilers' layouts let them.
constexpr uint32_t least_aggregate_alignment = 16;

nir_def* flat_value(nir_builder* b, nir_instr* instruction) {
  if (const nir_deref_instr* object = addressed_by(instruction)) {
    const bool is_local = object->modes == nir_var_mem_shared;
    return nir_imm_intN_t(
        b, (is_local ? local_pointer_tag : private_pointer_tag) + object->var->data.driver_location,
        64);
  }
  if (instruction->type != nir_instr_type_intrinsic) return nullptr;
  const nir_intrinsic_instr* load = nir_instr_as_intrinsic(instruction);
  if (load->intrinsic != nir_intrinsic_load_global_constant_bounded) return nullptr;
  nir_def* address = nir_iadd(b, load->src[0].ssa, nir_u2u64(b, load->src[1].ssa));
  return _nir_build_load_global_constant(b, load->num_components, load->def.bit_size, address,
                                         {.access = nir_intrinsic_access(load),
                                          .align_mul = nir_intrinsic_align_mul(load),
                                          .align_offset = nir_intrinsic_align_offset(load)});
}

bool flatten(nir_builder* b, nir_instr* instruction, void*) {
  b->cursor = nir_before_instr(instruction);
  nir_def* value = nullptr;
  if (const auto access = MemoryAccess::of(instruction)) {
    const ObjectPlace place = access->place();
    value = build_flat_access(b, *access, place.spaces,
                              nir_iadd_imm(b, place.offset, place.object->data.driver_location));
  } else if (value = flat_value(b, instruction); value == nullptr) {
    return false;
  }
  if (value != nullptr) nir_def_rewrite_uses(nir_instr_def(instruction), value);
  nir_instr_remove(instruction);
  return true;
}

}  // namespace

uint32_t size_of(const nir_variable* object) { return glsl_get_cl_size(object->type); }

uint32_t alignment_of(const nir_variable* object) {
  const uint32_t by_size = std::min(least_aggregate_alignment, std::bit_ceil(size_of(object)));
  return std::max({glsl_get_cl_alignment(object->type), object->data.alignment, by_size});
}

uint32_t place_after(uint32_t end, nir_variable* object) {
  object->data.driver_location = align(end, alignment_of(object));
  return object->data.driver_location + size_of(object);
}

bool flatten_objects(nir_shader* shader) {
  nir_remove_dead_variables(shader, nir_var_function_temp, nullptr);
  nir_foreach_function_impl(function, shader) {
    nir_foreach_function_temp_variable(object, function) {
      shader->scratch_size = place_after(shader->scratch_size, object);
    }
  }
  const bool progress =
      nir_shader_instructions_pass(shader, flatten, nir_metadata_control_flow, nullptr);
  nir_remove_dead_variables(shader, nir_var_function_temp | nir_var_mem_shared, nullptr);
  return progress;
}

}  // namespace trefoil
