#pragma once

#include "nir/run_pass.h"

namespace trefoil {

// One round of the passes that change no arithmetic and no control flow.
inline bool simplify_values(nir_shader* shader) {
  bool progress = RUN_PASS(nir_copy_prop, shader);
  progress |= RUN_PASS(nir_opt_remove_phis, shader);
  progress |= RUN_PASS(nir_opt_constant_folding, shader);
  progress |= RUN_PASS(nir_opt_cse, shader);
  progress |= RUN_PASS(nir_opt_dce, shader);
  return progress;
}

}  // namespace trefoil
