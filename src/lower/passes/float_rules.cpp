#include "lower/passes/passes.h"

namespace trefoil::lower {

// Mesa marks core instructions only, and leaves out those of OpenCL.std.
bool set_float_rules(nir_shader* shader, unsigned preserved, bool exact) {
  return rewrite_alus(shader, [=](nir_builder*, nir_alu_instr* alu) noexcept {
    const nir_op_info& info = nir_op_infos[alu->op];
    alu->fp_fast_math = preserved;
    alu->exact |= exact && nir_alu_type_get_base_type(info.output_type) == nir_type_float;
    return true;
  });
}

}  // namespace trefoil::lower
