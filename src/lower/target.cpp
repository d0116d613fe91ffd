#include "lower/target.h"

#include "compiler/nir/nir.h"
#include "util/concat.h"

namespace trefoil::lower {

Target Target::of(const device::Caps& caps, const nir_shader_compiler_options& options) {
  return {
      .options = &options,
      .name = concat(caps.name, ' ', options.lower_ffma32, options.lower_ffma64),
      .images_as_deref = caps.images_as_deref,
      .samplers_as_deref = caps.samplers_as_deref,
      .keeps_float_denormals = caps.fp32_denormals,
      .divides_exactly = caps.cpu,
      .divides_doubles_exactly = caps.cpu || caps.exact_doubles,
      .accurate_exp2 = caps.accurate_exp2,
      .accurate_rsqrt = caps.accurate_rsqrt,
      .exact_ldexp = caps.exact_ldexp,
      .on_llvmpipe = caps.uses_gallivm,
      .has_calls = options.driver_functions,
      .has_wide_ids = caps.wide_ids,
      .lowers_all_operations = caps.lowers_all_operations,
      .prefers_dense_stores = caps.prefers_dense_stores,
      .interleaves_sub_groups = caps.interleaves_sub_groups,
      .orders_sub_groups = caps.orders_sub_groups,
      .most_sub_groups = caps.max_subgroups,
      .checks = caps.lowers_all_operations ? settings().checks : Checks{},
  };
}

Target Target::generic() {
  static const nir_shader_compiler_options options = [] {
    nir_shader_compiler_options made{};
    made.has_cs_global_id = true;
    made.lower_ldexp = true;
    made.max_unroll_iterations = 32;
    return made;
  }();
  return {.options = &options, .name = "generic"};
}

}  // namespace trefoil::lower
