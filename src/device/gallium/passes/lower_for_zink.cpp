#include <algorithm>
#include <bit>

#include "device/caps.h"
#include "device/gallium/passes/passes.h"
#include "nir/run_pass.h"

namespace trefoil::device {
namespace {

// Without Vulkan's explicit layout, zink gives each size of element a local memory of its own.
bool access_local_memory_in_words(nir_shader* shader) {
  unsigned sizes = 0;
  bool has_wide_atomic = false;
  for_each_instruction(shader, nir_instr_type_intrinsic, [&](nir_instr* instruction) {
    const auto* access = nir_instr_as_intrinsic(instruction);
    const bool is_atomic = access->intrinsic == nir_intrinsic_shared_atomic ||
                           access->intrinsic == nir_intrinsic_shared_atomic_swap;
    if (access->intrinsic == nir_intrinsic_store_shared) sizes |= access->src[0].ssa->bit_size;
    if (is_atomic || access->intrinsic == nir_intrinsic_load_shared) sizes |= access->def.bit_size;
    has_wide_atomic |= is_atomic && access->def.bit_size == 64;
  });
  // Such an atomic cannot be cut, and would no longer meet the stores to its place.
  if (std::popcount(sizes) < 2 || has_wide_atomic) return false;
  const auto word = [](nir_intrinsic_op, uint8_t, uint8_t, uint32_t, uint32_t, bool,
                       gl_access_qualifier, const void*) {
    return nir_mem_access_size_align{1, 32, 4, nir_mem_access_shift_method_scalar};
  };
  const nir_lower_mem_access_bit_sizes_options options{
      .callback = word, .modes = nir_var_mem_shared, .may_lower_unaligned_stores_to_atomics = true};
  return nir_lower_mem_access_bit_sizes(shader, &options);
}

// Vulkan may reassociate whatever is not exact, and OpenCL allows that only for unsafe math.
void forbid_reassociation(nir_shader* shader) {
  if (!nir_is_float_control_nan_preserve(shader->info.float_controls_execution_mode, 32)) return;
  for_each_instruction(shader, nir_instr_type_alu, [](nir_instr* instruction) {
    nir_alu_instr* alu = nir_instr_as_alu(instruction);
    const nir_alu_type type = nir_alu_type_get_base_type(nir_op_infos[alu->op].output_type);
    alu->exact |= type == nir_type_float;
  });
}

// NVIDIA's compiler drops a conversion to half that is followed by one back. It cannot see through
// this minimum, which changes only one NaN into another.
void keep_rounding_to_half(nir_shader* shader) {
  for_each_instruction(shader, nir_instr_type_alu, [](nir_instr* instruction) {
    nir_alu_instr* alu = nir_instr_as_alu(instruction);
    if (alu->op != nir_op_f2f16 && alu->op != nir_op_f2f16_rtne && alu->op != nir_op_f2f16_rtz) {
      return;
    }
    nir_builder b = nir_builder_at(nir_after_instr(instruction));
    nir_def* kept = nir_umin(&b, &alu->def, nir_imm_intN_t(&b, 0xfffe, 16));
    nir_def_rewrite_uses_after(&alu->def, kept, kept->parent_instr);
  });
}

// NIR divides first and chooses afterwards, since it gives a division by zero some value. In Vulkan
// that is undefined, so a compiler may drop the choice.
void avoid_zero_divisors(nir_shader* shader) {
  for_each_instruction(shader, nir_instr_type_alu, [](nir_instr* instruction) {
    nir_alu_instr* alu = nir_instr_as_alu(instruction);
    const bool divides = alu->op == nir_op_udiv || alu->op == nir_op_umod ||
                         alu->op == nir_op_idiv || alu->op == nir_op_irem || alu->op == nir_op_imod;
    if (!divides) return;
    nir_builder b = nir_builder_at(nir_before_instr(instruction));
    nir_def* divisor = nir_ssa_for_alu_src(&b, alu, 1);
    nir_src_rewrite(&alu->src[1].src,
                    nir_umax(&b, divisor, nir_imm_intN_t(&b, 1, divisor->bit_size)));
    alu->src[1].swizzle[0] = 0;
  });
}

// zink has ballots, votes and the shuffle. Its broadcasts take only 32 bits.
void reduce_to_shuffles(nir_shader* shader, uint32_t subgroup_size) {
  nir_lower_subgroups_options options{};
  options.subgroup_size = subgroup_size;
  options.ballot_bit_size = subgroup_size > 32 ? 64 : 32;
  options.ballot_components = 1;
  options.lower_to_scalar = options.lower_vote_eq = options.lower_vote_bool_eq = true;
  options.lower_elect = options.lower_first_invocation_to_ballot = true;
  options.lower_read_first_invocation = options.lower_subgroup_masks = true;
  options.lower_relative_shuffle = options.lower_shuffle_to_32bit = true;
  options.lower_reduce = options.lower_boolean_reduce = true;
  options.lower_inverse_ballot = options.lower_quad_vote = true;
  RUN_PASS(nir_lower_subgroups, shader, &options);
  for_each_instruction(shader, nir_instr_type_intrinsic, [](nir_instr* instruction) {
    auto* read = nir_instr_as_intrinsic(instruction);
    if (read->intrinsic == nir_intrinsic_read_invocation) read->intrinsic = nir_intrinsic_shuffle;
  });
}

}  // namespace

void lower_for_zink(nir_shader* shader, const Caps& caps) {
  if (!caps.overlays_local_memory) RUN_PASS(access_local_memory_in_words, shader);
  RUN_PASS(widen_global_accesses, shader);
  // In Vulkan's memory model a barrier orders only the accesses that are so marked, and only those
  // see what others have stored.
  RUN_PASS(mark_coherent_accesses, shader, SCOPE_NONE);
  if (RUN_PASS(unroll_counted_loops, shader)) {
    RUN_PASS(nir_copy_prop, shader);
    RUN_PASS(nir_opt_cse, shader);
  }
  RUN_PASS(share_addresses, shader);
  RUN_PASS(lower_narrow_integers, shader);
  RUN_PASS(avoid_zero_divisors, shader);
  RUN_PASS(hide_from_nvidia, shader);
  RUN_PASS(keep_rounding_to_half, shader);
  RUN_PASS(forbid_reassociation, shader);
  if (caps.max_subgroups != 0) RUN_PASS(reduce_to_shuffles, shader, caps.subgroup_sizes);
  RUN_PASS(nir_lower_alu, shader);
  RUN_PASS(nir_lower_alu_to_scalar, shader, nullptr, nullptr);
  nir_metadata_preserve(nir_shader_get_entrypoint(shader), nir_metadata_none);
}

}  // namespace trefoil::device
