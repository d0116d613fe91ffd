#include <algorithm>

#include "lower/passes/passes.h"

namespace trefoil::lower {
namespace {

nir_mem_access_size_align aligned_part(nir_intrinsic_op, uint8_t bytes, uint8_t bit_size,
                                       uint32_t align_mul, uint32_t align_offset, bool,
                                       gl_access_qualifier, const void*) {
  const unsigned size = std::min(
      {nir_combined_align(align_mul, align_offset), bit_size / 8U, 1U << util_logbase2(bytes)});
  return {.num_components = static_cast<uint8_t>(std::min(bytes / size, 4U)),
          .bit_size = static_cast<uint8_t>(size * 8),
          .align = static_cast<uint16_t>(size)};
}

}  // namespace

bool split_unaligned_access(nir_shader* shader) {
  const nir_lower_mem_access_bit_sizes_options options{
      .callback = aligned_part,
      .modes = nir_var_mem_ubo | nir_var_mem_shared | nir_var_function_temp | nir_var_shader_temp};
  return nir_lower_mem_access_bit_sizes(shader, &options);
}

}  // namespace trefoil::lower
