#include <algorithm>
#include <bit>

#include "device/gallium/passes/passes.h"
#include "nir/run_pass.h"

namespace trefoil::device {
namespace {

nir_mem_access_size_align whole_words(nir_intrinsic_op, uint8_t bytes, uint8_t bit_size,
                                      uint32_t align_mul, uint32_t align_offset, bool,
                                      gl_access_qualifier, const void*) {
  uint32_t element = std::min({nir_combined_align(align_mul, align_offset),
                               std::bit_floor<uint32_t>(bytes), std::max(bit_size / 8U, 4U)});
  // Packing two bytes costs more than it saves.
  if (element == 2 && bit_size == 8) element = 1;
  // No GPU loads more at once, and NVIDIA's compiler can make a kernel hang that asks for more.
  constexpr uint32_t most_bytes = 16;
  return {.num_components = uint8_t(std::min({bytes / element, most_bytes / element, 4U})),
          .bit_size = uint8_t(element * 8),
          .align = uint16_t(element),
          .shift = nir_mem_access_shift_method_scalar};
}

}  // namespace

void widen_global_accesses(nir_shader* shader) {
  const nir_lower_mem_access_bit_sizes_options options{
      .callback = whole_words, .modes = nir_var_mem_global | nir_var_mem_constant};
  RUN_PASS(nir_lower_mem_access_bit_sizes, shader, &options);
  // This early, the narrow conversions in a pack fold into masks.
  RUN_PASS(nir_lower_pack, shader);
}

}  // namespace trefoil::device
