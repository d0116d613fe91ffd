#include "lower/passes/passes.h"

namespace trefoil::lower {

// Nothing is lost: with no cast between them, an access takes its alignment from the variable.
bool drop_private_alignment(nir_shader* shader) {
  return rewrite_derefs(shader, [](nir_builder*, nir_deref_instr* cast) noexcept {
    if (cast->deref_type != nir_deref_type_cast || cast->cast.align_mul == 0 ||
        cast->modes != nir_var_function_temp) {
      return false;
    }
    for (nir_deref_instr* step = cast; step->deref_type != nir_deref_type_var;) {
      if (step->deref_type == nir_deref_type_cast && !nir_deref_cast_is_trivial(step)) return false;
      step = nir_deref_instr_parent(step);
    }
    cast->cast.align_mul = 0;
    cast->cast.align_offset = 0;
    return true;
  });
}

}  // namespace trefoil::lower
