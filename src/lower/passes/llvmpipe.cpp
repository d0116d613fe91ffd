#include "lower/passes/passes.h"

namespace trefoil::lower {
namespace {

// llvmpipe takes any barrier for one of the whole group. A sub-group's lanes are in step anyway.
bool drop_sub_group_barriers(nir_shader* shader) {
  return rewrite_intrinsics(shader, [](nir_builder*, nir_intrinsic_instr* barrier) noexcept {
    if (barrier->intrinsic != nir_intrinsic_barrier ||
        nir_intrinsic_execution_scope(barrier) != SCOPE_SUBGROUP) {
      return false;
    }
    nir_intrinsic_set_execution_scope(barrier, SCOPE_NONE);
    return true;
  });
}

// llvmpipe takes every double above 2^24 for a whole number.
bool expand_double_rounding(nir_shader* shader) {
  return nir_lower_doubles(
      shader, nullptr,
      static_cast<nir_lower_doubles_options>(nir_lower_dtrunc | nir_lower_dfloor | nir_lower_dceil |
                                             nir_lower_dround_even));
}

}  // namespace

bool work_around_llvmpipe(nir_shader* shader) {
  bool progress = drop_sub_group_barriers(shader);
  progress |= expand_double_rounding(shader);
  return progress;
}

}  // namespace trefoil::lower
