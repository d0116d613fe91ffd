#include "lower/float_rules.h"

namespace trefoil::lower {

unsigned preserved_values(const compiler::CodeOptions& options) {
  constexpr unsigned zeros = FLOAT_CONTROLS_SIGNED_ZERO_PRESERVE_FP16 |
                             FLOAT_CONTROLS_SIGNED_ZERO_PRESERVE_FP32 |
                             FLOAT_CONTROLS_SIGNED_ZERO_PRESERVE_FP64;
  constexpr unsigned all = FLOAT_CONTROLS_SIGNED_ZERO_INF_NAN_PRESERVE_FP16 |
                           FLOAT_CONTROLS_SIGNED_ZERO_INF_NAN_PRESERVE_FP32 |
                           FLOAT_CONTROLS_SIGNED_ZERO_INF_NAN_PRESERVE_FP64;
  // With nothing to preserve NIR also reassociates, which only unsafe math allows.
  if (options.finite_math && options.unsafe_math) return 0;
  return options.no_signed_zeros ? all & ~zeros : all;
}

unsigned float_controls(const compiler::CodeOptions& options, const Target& target) {
  unsigned denormals = FLOAT_CONTROLS_DENORM_PRESERVE_FP32 | FLOAT_CONTROLS_DENORM_PRESERVE_FP64;
  if (!target.keeps_float_denormals) {
    denormals = FLOAT_CONTROLS_DENORM_FLUSH_TO_ZERO_FP32 | FLOAT_CONTROLS_DENORM_PRESERVE_FP64;
  } else if (options.denorms_are_zero) {
    // A CPU has one switch for both.
    denormals = FLOAT_CONTROLS_DENORM_FLUSH_TO_ZERO_FP32 | FLOAT_CONTROLS_DENORM_FLUSH_TO_ZERO_FP64;
  }
  return preserved_values(options) | FLOAT_CONTROLS_ROUNDING_MODE_RTE_FP16 |
         FLOAT_CONTROLS_ROUNDING_MODE_RTE_FP32 | FLOAT_CONTROLS_ROUNDING_MODE_RTE_FP64 |
         FLOAT_CONTROLS_DENORM_PRESERVE_FP16 | denormals;
}

// Mesa marks core instructions only, and leaves out those of OpenCL.std.
bool set_float_rules(nir_shader* shader, unsigned preserved, bool exact) {
  return rewrite_alus(shader, [=](nir_builder*, nir_alu_instr* alu) noexcept {
    const nir_op_info& info = nir_op_infos[alu->op];
    alu->fp_fast_math = preserved;
    alu->exact |= exact && nir_alu_type_get_base_type(info.output_type) == nir_type_float;
    return true;
  });
}

bool simplify_algebra(nir_shader* shader) { return nir_opt_algebraic(shader); }

}  // namespace trefoil::lower
