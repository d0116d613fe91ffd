#include <algorithm>
#include <bit>

#include "lower/passes/passes.h"
#include "nir/run_pass.h"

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
  return RUN_PASS(nir_lower_doubles, shader, nullptr,
                  static_cast<nir_lower_doubles_options>(nir_lower_dtrunc | nir_lower_dfloor |
                                                         nir_lower_dceil | nir_lower_dround_even));
}

nir_mem_access_size_align in_words(nir_intrinsic_op, uint8_t bytes, uint8_t bit_size,
                                   uint32_t align_mul, uint32_t align_offset, bool,
                                   gl_access_qualifier, const void*) {
  const unsigned alignment = nir_combined_align(align_mul, align_offset);
  const unsigned word = std::min({alignment, std::bit_floor(unsigned{bytes}), 4U});
  const unsigned size = std::max(word, bit_size / 8U);
  const unsigned count = bytes / size;
  return {.num_components = static_cast<uint8_t>(count <= 4 ? count : std::bit_floor(count)),
          .bit_size = static_cast<uint8_t>(size * 8),
          .align = static_cast<uint16_t>(word)};
}

// llvmpipe makes a gather or a scatter of each component. For bytes and shorts that is a branch for
// each lane, and LLVM then takes seconds over a few vectors of them.
bool access_narrow_vectors_in_words(nir_shader* shader) {
  const nir_lower_mem_access_bit_sizes_options options{.callback = in_words,
                                                       .modes = nir_var_mem_global};
  return RUN_PASS(nir_lower_mem_access_bit_sizes, shader, &options);
}

}  // namespace

bool work_around_llvmpipe(nir_shader* shader) {
  bool progress = drop_sub_group_barriers(shader);
  progress |= expand_double_rounding(shader);
  progress |= access_narrow_vectors_in_words(shader);
  return progress;
}

}  // namespace trefoil::lower
