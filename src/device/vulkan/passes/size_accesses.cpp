#include <algorithm>
#include <bit>
#include <vector>

#include "device/vulkan/passes/passes.h"
#include "nir/run_pass.h"

namespace trefoil::device::vulkan {
namespace {

bool may_join(unsigned multiple, unsigned offset, unsigned bit_size, unsigned components,
              int64_t gap, nir_intrinsic_instr* low, nir_intrinsic_instr* high, void*) {
  const unsigned bytes = std::bit_ceil(components) * bit_size / 8;
  const auto bits_of = [](const nir_intrinsic_instr* access) {
    return nir_intrinsic_infos[access->intrinsic].has_dest ? access->def.bit_size
                                                           : access->src[0].ssa->bit_size;
  };
  return gap <= 0 && components <= 4 && bytes <= widest_access && bit_size == bits_of(low) &&
         bit_size == bits_of(high) && nir_combined_align(multiple, offset) >= bytes;
}

nir_mem_access_size_align one_word(nir_intrinsic_op, uint8_t, uint8_t, uint32_t, uint32_t, bool,
                                   gl_access_qualifier, const void*) {
  return {1, 32, 4, nir_mem_access_shift_method_scalar};
}

// Bytes that lie anywhere, as vload16() reads them, are cut out of the words round them.
void load_words_round_bytes(nir_intrinsic_instr* load) {
  constexpr unsigned word = 4, least_bytes = 8;
  if (load->intrinsic != nir_intrinsic_load_global || nir_intrinsic_align(load) >= word) return;
  const unsigned bytes = load->num_components * load->def.bit_size / 8;
  const gl_access_qualifier flags = nir_intrinsic_access(load);
  if (!(flags & ACCESS_NON_WRITEABLE) || bytes < least_bytes || bytes % word != 0) return;

  nir_builder b = nir_builder_at(nir_before_instr(&load->instr));
  nir_def* start = nir_iand_imm(&b, load->src[0].ssa, ~uint64_t{word - 1});
  nir_def* shift = nir_ishl_imm(&b, nir_iand_imm(&b, nir_u2u32(&b, load->src[0].ssa), word - 1), 3);
  const auto word_at = [&](unsigned offset) {
    return _nir_build_load_global(&b, 1, 32, nir_iadd_imm(&b, start, offset),
                                  {.access = flags, .align_mul = word});
  };
  std::vector<nir_def*> words;
  nir_def* low = word_at(0);
  for (unsigned offset = word; offset <= bytes; offset += word) {
    nir_def* high = word_at(offset);
    words.push_back(nir_u2u32(&b, nir_ushr(&b, nir_pack_64_2x32_split(&b, low, high), shift)));
    low = high;
  }
  nir_def_replace(&load->def, nir_extract_bits(&b, words.data(), words.size(), 0,
                                               load->num_components, load->def.bit_size));
}

// The memory is one array, so if its accesses differ in size they all become words.
void access_in_words(nir_shader* shader, nir_variable_mode memory, nir_intrinsic_op load,
                     nir_intrinsic_op store) {
  unsigned sizes = 0;
  bool has_wide_atomic = false;
  for_each_intrinsic(shader, [&](const nir_intrinsic_instr* access) {
    const bool is_atomic =
        memory == nir_var_mem_shared && (access->intrinsic == nir_intrinsic_shared_atomic ||
                                         access->intrinsic == nir_intrinsic_shared_atomic_swap);
    if (access->intrinsic == store) sizes |= access->src[0].ssa->bit_size;
    if (is_atomic || access->intrinsic == load) sizes |= access->def.bit_size;
    has_wide_atomic |= is_atomic && access->def.bit_size == 64;
  });
  // Such an atomic cannot be cut, and would no longer meet the stores to its place.
  if (std::popcount(sizes) < 2 || has_wide_atomic) return;
  const nir_lower_mem_access_bit_sizes_options options{
      .callback = one_word, .modes = memory, .may_lower_unaligned_stores_to_atomics = true};
  RUN_PASS(nir_lower_mem_access_bit_sizes, shader, &options);
}

}  // namespace

void size_accesses(nir_shader* shader, const Features& features) {
  const nir_load_store_vectorize_options joining{
      .callback = may_join,
      .modes = nir_variable_mode(nir_var_mem_global |
                                 (features.overlays_local_memory ? nir_var_mem_shared : 0))};
  RUN_PASS(nir_opt_load_store_vectorize, shader, &joining);
  RUN_PASS(nir_lower_wrmasks, shader, nullptr, nullptr);
  for_each_intrinsic(shader, load_words_round_bytes);
  widen_global_accesses(shader);
  access_in_words(shader, nir_var_function_temp, nir_intrinsic_load_scratch,
                  nir_intrinsic_store_scratch);
  RUN_PASS(move_private_to_local, shader, features);
  if (!features.overlays_local_memory) {
    access_in_words(shader, nir_var_mem_shared, nir_intrinsic_load_shared,
                    nir_intrinsic_store_shared);
  }
}

}  // namespace trefoil::device::vulkan
