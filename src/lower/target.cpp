#include "lower/target.h"

#include "compiler/nir/nir.h"
#include "util/concat.h"

namespace trefoil::lower {

Target Target::of(const gallium::Caps& caps, const nir_shader_compiler_options& options) {
  const bool lanepipe = caps.driver == gallium::Driver::lanepipe;
  return {
      .options = &options,
      .name = concat(caps.name, ' ', options.lower_ffma32, options.lower_ffma64),
      .images_as_deref = caps.images_as_deref,
      .samplers_as_deref = caps.samplers_as_deref,
      .keeps_float_denormals = caps.fp32_denormals,
      .divides_exactly = caps.cpu,
      // zink's name has that of its Vulkan device.
      .on_llvmpipe = caps.name.find("llvmpipe") != std::string::npos,
      .has_calls = options.driver_functions,
      .has_wide_ids = lanepipe,
      .lowers_all_operations = lanepipe,
      .prefers_dense_stores = lanepipe,
      .interleaves_sub_groups = lanepipe || caps.driver == gallium::Driver::radeonsi ||
                                caps.driver == gallium::Driver::iris,
      .most_sub_groups = caps.max_subgroups,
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
