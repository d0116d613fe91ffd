#include "lower/passes/passes.h"

namespace trefoil::lower {

bool lower_sub_groups(nir_shader* shader) {
  nir_lower_subgroups_options options{};
  options.ballot_bit_size = 32;
  options.ballot_components = 4;
  options.lower_to_scalar = true;
  options.lower_inverse_ballot = true;  // ACO may give it a vector register.
  options.lower_rotate_to_shuffle = true;
  options.lower_rotate_clustered_to_shuffle = true;
  return nir_lower_subgroups(shader, &options);
}

}  // namespace trefoil::lower
