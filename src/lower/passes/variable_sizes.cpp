#include "lower/passes/passes.h"
#include "util/concat.h"

namespace trefoil::lower {
namespace {

// NIR counts bytes in 32 bits, and half of that range is left for padding.
constexpr uint64_t most_bytes = uint64_t{1} << 31;

// Without padding, and as a double so that it cannot wrap round.
double bytes_of_type(const glsl_type* type) {
  if (glsl_type_is_array(type)) {
    return glsl_get_length(type) * bytes_of_type(glsl_get_array_element(type));
  }
  if (!glsl_type_is_struct(type)) return glsl_get_cl_size(type);
  double bytes = 0;
  for (unsigned i = 0; i < glsl_get_length(type); ++i) {
    bytes += bytes_of_type(glsl_get_struct_field(type, i));
  }
  return bytes;
}

}  // namespace

void require_addressable_variables(nir_shader* shader) {
  double bytes = 0;
  nir_foreach_variable_in_shader(variable, shader) bytes += bytes_of_type(variable->type);
  nir_foreach_function_impl(function, shader) {
    nir_foreach_function_temp_variable(variable, function) bytes += bytes_of_type(variable->type);
  }
  if (bytes > most_bytes) {
    throw CodeFailure(concat("the kernel's variables take over ", most_bytes, " bytes"));
  }
}

}  // namespace trefoil::lower
