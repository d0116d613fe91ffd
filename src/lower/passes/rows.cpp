// Programs walk a whole array of arrays through a pointer to its first element. nir_opt_deref()
// makes that an index into the first row, and NIR takes one past the row's end for undefined. So
// such an index stays an offset from a pointer until it is known to lie within the row.
//
// LLVM does the same with `(int*)&variable` outside private memory, and there the first row may
// also be a vector or a struct's member.

#include "lower/passes/passes.h"

namespace trefoil::lower {
namespace {

bool is_element(const nir_deref_instr* deref) {
  return deref->deref_type == nir_deref_type_array ||
         deref->deref_type == nir_deref_type_ptr_as_array;
}

bool is_known_to_fit(const nir_deref_instr* element, const nir_deref_instr* row) {
  const unsigned length = glsl_type_is_vector(row->type) ? glsl_get_vector_elements(row->type)
                                                         : glsl_get_length(row->type);
  return nir_src_is_const(element->arr.index) && nir_src_as_uint(element->arr.index) < length;
}

bool may_leave_row(const nir_deref_instr* element, const nir_deref_instr* row) {
  const bool is_member = row->deref_type == nir_deref_type_struct;
  if (!is_element(row) && !is_member) return false;
  if (nir_src_is_const(element->arr.index)) return !is_known_to_fit(element, row);
  // An index that was made from a pointer's offset is never marked as in bounds.
  if (element->arr.in_bounds) return false;
  // The other members of a private struct would lose their registers.
  return !is_member || row->modes != nir_var_function_temp;
}

}  // namespace

bool index_rows_by_pointer(nir_shader* shader) {
  return rewrite_derefs(shader, [](nir_builder* b, nir_deref_instr* element) noexcept {
    if (element->deref_type != nir_deref_type_array) return false;
    nir_deref_instr* row = nir_deref_instr_parent(element);
    if (!may_leave_row(element, row)) return false;
    nir_deref_instr* first = nir_build_deref_cast(b, &row->def, row->modes, element->type,
                                                  nir_deref_instr_array_stride(element));
    nir_def_replace(&element->def,
                    &nir_build_deref_ptr_as_array(b, first, element->arr.index.ssa)->def);
    return true;
  });
}

bool index_rows_directly(nir_shader* shader) {
  return rewrite_derefs(shader, [](nir_builder* b, nir_deref_instr* element) noexcept {
    if (element->deref_type != nir_deref_type_ptr_as_array) return false;
    const nir_deref_instr* first = nir_deref_instr_parent(element);
    if (first->deref_type != nir_deref_type_cast || first->cast.align_mul != 0) return false;
    nir_deref_instr* row = nir_deref_instr_parent(first);
    if (row == nullptr || row->modes != first->modes || !glsl_type_is_array(row->type) ||
        glsl_get_array_element(row->type) != first->type ||
        glsl_get_explicit_stride(row->type) != first->cast.ptr_stride ||
        !is_known_to_fit(element, row)) {
      return false;
    }
    nir_def_replace(&element->def, &nir_build_deref_array(b, row, element->arr.index.ssa)->def);
    return true;
  });
}

}  // namespace trefoil::lower
