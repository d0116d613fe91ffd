#include <algorithm>

#include "device/vulkan/passes/passes.h"
#include "nir/run_pass.h"
#include "nir/simplify_values.h"
#include "util/settings.h"

namespace trefoil::device::vulkan {
namespace {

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

// The writer has ballots, votes, the shuffle, and where the device has them, reductions and scans.
void lower_sub_groups(nir_shader* shader, const Features& features) {
  nir_lower_subgroups_options options{};
  options.subgroup_size = features.sub_group_size;
  options.ballot_bit_size = features.sub_group_size > 32 ? 64 : 32;
  options.ballot_components = features.sub_group_size > 64 ? 2 : 1;
  options.lower_to_scalar = options.lower_vote_eq = options.lower_vote_bool_eq = true;
  options.lower_first_invocation_to_ballot = options.lower_read_first_invocation = true;
  options.lower_subgroup_masks = options.lower_inverse_ballot = options.lower_quad_vote = true;
  options.lower_relative_shuffle = options.lower_shuffle_to_32bit = true;
  options.lower_reduce = options.lower_boolean_reduce = !features.sub_group_arithmetic;
  RUN_PASS(nir_lower_subgroups, shader, &options);
}

void fix_sizes(nir_shader* shader, const Variant& variant, const Features& features) {
  shader->info.shared_size =
      std::min(align(shader->info.shared_size + variant.variable_local_bytes, widest_access),
               features.local_bytes);
  for_each_intrinsic(shader, [&](nir_intrinsic_instr* load) {
    nir_builder b = nir_builder_at(nir_before_instr(&load->instr));
    if (load->intrinsic == nir_intrinsic_load_workgroup_size) {
      const auto [x, y, z] = variant.work_group;
      nir_def_replace(&load->def, nir_u2uN(&b, nir_imm_ivec3(&b, x, y, z), load->def.bit_size));
    } else if (load->intrinsic == nir_intrinsic_load_subgroup_size) {
      nir_def_replace(&load->def, nir_imm_int(&b, features.sub_group_size));
    }
  });
}

// Vulkan has these operations for 32 bits only.
unsigned least_bit_size(const nir_instr* instruction, void*) {
  if (instruction->type != nir_instr_type_alu) return 0;
  const nir_alu_instr* alu = nir_instr_as_alu(instruction);
  switch (alu->op) {
    case nir_op_bit_count:
    case nir_op_find_lsb:
    case nir_op_ifind_msb:
    case nir_op_ufind_msb:
    case nir_op_imul_high:
    case nir_op_umul_high: return nir_src_bit_size(alu->src[0].src) < 32 ? 32 : 0;
    default: return 0;
  }
}

void simplify(nir_shader* shader) {
  // Passes can undo each other for ever, and any round leaves a correct shader.
  constexpr int most_rounds = 16;
  bool progress = true;
  for (int round = 0; progress && round < most_rounds; ++round) {
    RUN_PASS(nir_lower_alu_to_scalar, shader, nullptr, nullptr);
    RUN_PASS(nir_lower_pack, shader);
    progress = simplify_values(shader);
    progress |= RUN_PASS(nir_opt_algebraic, shader);
    progress |= RUN_PASS(nir_opt_dead_cf, shader);
  }
}

void lower_operations(nir_shader* shader, const Features& features) {
  lower_sub_groups(shader, features);
  RUN_PASS(nir_lower_fp16_casts, shader,
           features.rounds_to_even & 16 ? nir_lower_fp16_rtz : nir_lower_fp16_all);
  RUN_PASS(nir_lower_frexp, shader);
  RUN_PASS(nir_lower_bit_size, shader, least_bit_size, nullptr);
  RUN_PASS(nir_lower_alu, shader);
  simplify(shader);
  if (RUN_PASS(nir_lower_int64, shader)) simplify(shader);
  while (RUN_PASS(nir_opt_algebraic_late, shader)) simplify_values(shader);
}

// No algebra may follow these, since it would undo them.
void guard_operations(nir_shader* shader, const Features& features) {
  RUN_PASS(lower_narrow_integers, shader);
  RUN_PASS(avoid_zero_divisors, shader);
  if (features.is_nvidia) RUN_PASS(hide_from_nvidia, shader);
  RUN_PASS(keep_rounding_to_half, shader);
  RUN_PASS(forbid_reassociation, shader);
  nir_metadata_preserve(nir_shader_get_entrypoint(shader), nir_metadata_none);
  simplify_values(shader);
}

}  // namespace

nir_shader_compiler_options nir_options(bool fuses_multiply_add) {
  nir_shader_compiler_options options{};
  options.lower_ffma16 = options.lower_ffma32 = options.lower_ffma64 = !fuses_multiply_add;
  options.lower_flrp16 = options.lower_flrp32 = options.lower_flrp64 = true;
  options.lower_scmp = options.lower_fdph = options.lower_fsat = options.lower_ldexp = true;
  options.lower_fisnormal = options.lower_vector_cmp = options.lower_to_scalar = true;
  options.lower_hadd = options.lower_iadd_sat = options.lower_uadd_sat = true;
  options.lower_usub_sat = options.lower_uadd_carry = options.lower_usub_borrow = true;
  options.lower_extract_byte = options.lower_extract_word = true;
  options.lower_insert_byte = options.lower_insert_word = options.lower_mul_2x32_64 = true;
  options.lower_int64_options =
      nir_lower_int64_options(nir_lower_bit_count64 | nir_lower_find_lsb64 | nir_lower_ufind_msb64);
  options.has_fsub = options.has_isub = options.has_cs_global_id = true;
  options.support_16bit_alu = true;
  // By the time that Vulkan unrolls, a private array has become memory.
  options.max_unroll_iterations = 32;
  return options;
}

PushedArguments lower_for_vulkan(nir_shader* shader, const Variant& variant,
                                 const Features& features) {
  RUN_PASS(fix_sizes, shader, variant, features);
  RUN_PASS(regroup, shader, variant.grouping);
  simplify(shader);
  if (RUN_PASS(unroll_whole_loops, shader)) simplify(shader);

  const Regions regions(shader, variant.pointers);
  RUN_PASS(mark_read_only_loads, shader, regions);
  RUN_PASS(keep_accesses_out_of_loops, shader, regions);
  simplify_values(shader);
  if (RUN_PASS(unroll_counted_loops, shader)) simplify(shader);
  RUN_PASS(raise_alignments, shader, variant);
  if (variant.has_small_buffers) RUN_PASS(share_addresses, shader);
  RUN_PASS(size_accesses, shader, features);

  PushedArguments arguments(shader, features.push_bytes);
  // What it reads of the block may be a long vector.
  if (arguments.needs_block()) RUN_PASS(widen_global_accesses, shader);
  lower_operations(shader, features);
  guard_operations(shader, features);
  if (settings().debug.nir) nir_print_shader(shader, stderr);
  return arguments;
}

}  // namespace trefoil::device::vulkan
