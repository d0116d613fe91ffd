// nir_opt_deref() turns an access through a cast of a vector into one of the vector itself, and
// reinterprets the value. It does not check that NIR has a vector of that many elements, so reading
// a byte of an int8 overruns its arrays. It leaves an element of an array alone.

#include "lower/passes/passes.h"

namespace trefoil::lower {
namespace {

bool keeps_address(const nir_deref_instr* deref) {
  return deref->deref_type == nir_deref_type_cast ||
         (deref->deref_type == nir_deref_type_ptr_as_array && nir_src_is_const(deref->arr.index) &&
          nir_src_as_uint(deref->arr.index) == 0);
}

// The vector or scalar that Mesa may find under the casts, or null.
const glsl_type* type_under_casts(const nir_deref_instr* pointer) {
  while (pointer != nullptr && keeps_address(pointer)) pointer = nir_deref_instr_parent(pointer);
  if (pointer == nullptr) return nullptr;
  const glsl_type* type = pointer->type;
  while (glsl_type_is_struct(type) && glsl_get_length(type) != 0) {
    type = glsl_get_struct_field(type, 0);
  }
  return glsl_type_is_vector_or_scalar(type) ? type : nullptr;
}

bool makes_impossible_vector(nir_intrinsic_instr* access, const glsl_type* accessed,
                             const glsl_type* stored) {
  const bool is_load = access->intrinsic == nir_intrinsic_load_deref;
  const unsigned bits =
      is_load ? glsl_get_vector_elements(stored) * glsl_get_bit_size(stored)
              : util_last_bit(nir_intrinsic_write_mask(access)) * glsl_get_bit_size(accessed);
  const unsigned element_bits = glsl_get_bit_size(is_load ? accessed : stored);
  // Mesa goes by the elements that are read, so a load of none fits in anything.
  if (bits < element_bits) return is_load && nir_def_is_unused(&access->def);
  return bits % element_bits != 0 || !nir_num_components_valid(bits / element_bits);
}

}  // namespace

bool shield_vector_casts(nir_shader* shader) {
  return rewrite_intrinsics(shader, [](nir_builder* b, nir_intrinsic_instr* access) noexcept {
    if (access->intrinsic != nir_intrinsic_load_deref &&
        access->intrinsic != nir_intrinsic_store_deref) {
      return false;
    }
    nir_deref_instr* pointer = nir_src_as_deref(access->src[0]);
    const glsl_type* stored = type_under_casts(pointer);
    if (stored == nullptr || glsl_get_bit_size(stored) == glsl_get_bit_size(pointer->type) ||
        !makes_impossible_vector(access, pointer->type, stored)) {
      return false;
    }
    const glsl_type* one = glsl_array_type(pointer->type, 1, glsl_get_cl_size(pointer->type));
    nir_deref_instr* array = nir_build_deref_cast(b, &pointer->def, pointer->modes, one, 0);
    nir_src_rewrite(&access->src[0], &nir_build_deref_array_imm(b, array, 0)->def);
    return true;
  });
}

}  // namespace trefoil::lower
