#include "compiler/nir/nir_builder.h"
#include "drivers/lanepipe/analysis/contention.h"
#include "drivers/lanepipe/instructions.h"
#include "drivers/lanepipe/passes/passes.h"
#include "drivers/lanepipe/remarks.h"
#include "drivers/lanepipe/target.h"
#include "nir/positions.h"
#include "nir/run_pass.h"
#include "util/made_once.h"

namespace trefoil::lanepipe {
namespace {

// An `if` of this many instructions costs less as selects than as masks and branches.
constexpr unsigned flattened_instructions = 12;

void scalarize(nir_shader* shader) {
  RUN_PASS(nir_lower_alu_to_scalar, shader, nullptr, nullptr);
  RUN_PASS(nir_lower_phis_to_scalar, shader, true);
  RUN_PASS(nir_lower_load_const_to_scalar, shader);
  RUN_PASS(nir_copy_prop, shader);
}

bool simplify_flow(nir_shader* shader) {
  bool progress = RUN_PASS(nir_opt_remove_phis, shader);
  progress |= RUN_PASS(nir_opt_dead_cf, shader);
  if (is_stepped(shader)) return progress;
  progress |= RUN_PASS(nir_opt_peephole_select, shader, flattened_instructions, false, false);
  progress |= RUN_PASS(nir_opt_loop_unroll, shader);
  return progress;
}

void optimize_nir(nir_shader* shader) {
  // The bound only matters should two rewrites undo each other.
  for (unsigned round = 0; round < 16; ++round) {
    bool progress = RUN_PASS(narrow_arithmetic, shader);
    progress |= simplify_arithmetic(shader);
    progress |= simplify_flow(shader);
    if (!progress) break;
  }
}

void lower_subgroups(nir_shader* shader) {
  const auto size = uint8_t(subgroup_size_of(*shader));
  const nir_lower_subgroups_options options{.subgroup_size = size,
                                            .ballot_bit_size = std::max<uint8_t>(size, 32),
                                            .ballot_components = 1,
                                            .lower_to_scalar = true,
                                            .lower_vote_eq = true,
                                            .lower_vote_bool_eq = true,
                                            .lower_first_invocation_to_ballot = true,
                                            .lower_read_first_invocation = true,
                                            .lower_subgroup_masks = true,
                                            .lower_relative_shuffle = true,
                                            .lower_elect = true,
                                            .lower_rotate_to_shuffle = true,
                                            .lower_rotate_clustered_to_shuffle = true,
                                            .lower_inverse_ballot = true,
                                            .lower_boolean_shuffle = true};
  // One operation lowers to another that needs lowering, at most this deep.
  for (unsigned round = 0; round < 4 && RUN_PASS(nir_lower_subgroups, shader, &options); ++round) {
  }
}

// Private memory is interleaved in words, and no access may span two.
void split_scratch_access(nir_shader* shader) {
  const auto piece = [](nir_intrinsic_op, uint8_t bytes, uint8_t, uint32_t multiple,
                        uint32_t offset, bool, gl_access_qualifier, const void*) {
    const unsigned size =
        1U << util_logbase2(MIN3(nir_combined_align(multiple, offset), bytes, 4U));
    return nir_mem_access_size_align{1, uint8_t(size * 8), uint16_t(size)};
  };
  const nir_lower_mem_access_bit_sizes_options options{
      .callback = piece, .modes = nir_variable_mode(nir_var_function_temp | nir_var_shader_temp)};
  RUN_PASS(nir_lower_mem_access_bit_sizes, shader, &options);
}

// The fields of a structure, taken together, are often a dense access where each alone has gaps.
void merge_neighbouring_access(nir_shader* shader, unsigned most) {
  const auto worthwhile = [](unsigned, unsigned, unsigned bit_size, unsigned components,
                             int64_t hole, nir_intrinsic_instr* low, nir_intrinsic_instr* high,
                             void* limit) {
    const auto lower = access_of(low);
    const auto higher = access_of(high);
    return lower && higher && lower->bit_size == bit_size && higher->bit_size == bit_size &&
           hole == 0 && (components <= 4 || components == *static_cast<unsigned*>(limit));
  };
  const nir_load_store_vectorize_options options{
      .callback = worthwhile,
      .modes = nir_variable_mode(nir_var_mem_global | nir_var_mem_shared),
      .cb_data = &most};
  RUN_PASS(nir_opt_load_store_vectorize, shader, &options);
}

// Loop-closed form sends constants through phis too, which would make them look lane-dependent.
void forward_constants(nir_shader* shader) {
  const auto forward = [](nir_builder* b, nir_instr* instruction, void*) {
    if (instruction->type != nir_instr_type_phi) return false;
    auto* phi = nir_instr_as_phi(instruction);
    nir_def* only = nullptr;
    nir_foreach_phi_src(incoming, phi) {
      if (!nir_src_is_const(incoming->src) || (only && only != incoming->src.ssa)) return false;
      only = incoming->src.ssa;
    }
    if (!only) return false;
    b->cursor = nir_after_phis(instruction->block);
    nir_def_replace(&phi->def, nir_build_imm(b, only->num_components, only->bit_size,
                                             nir_instr_as_load_const(only->parent_instr)->value));
    return true;
  };
  nir_shader_instructions_pass(shader, forward, nir_metadata_control_flow, nullptr);
}

bool waits_better_alone(nir_shader* shader, const Variant& variant) {
  if (variant.subgroups) return false;
  nir_function_impl* function = nir_shader_get_entrypoint(shader);
  index_function(function);
  return lanes_queue_up(function, Shapes(function, variant, {.lanes = host_target().lanes()}),
                        variant);
}

// A minimum or maximum rounds nothing, and the emitter wants to know what it may assume of it.
void fix_rounding(nir_shader* shader) {
  nir_foreach_function_impl(function, shader) {
    for_each_instruction(&function->cf_node, [](nir_instr* instruction) {
      if (instruction->type != nir_instr_type_alu) return;
      nir_alu_instr* alu = nir_instr_as_alu(instruction);
      const nir_alu_type input = nir_alu_type_get_base_type(nir_op_infos[alu->op].input_types[0]);
      alu->exact |= (gives_float(alu->op) || input == nir_type_float) && alu->op != nir_op_fmin &&
                    alu->op != nir_op_fmax;
    });
  }
}

}  // namespace

const nir_shader_compiler_options& nir_options() {
  return made_once([] {
    nir_shader_compiler_options chosen{};
    chosen.lower_ffma32 = !host_target().fused_multiply_add;
    chosen.lower_flrp16 = chosen.lower_flrp32 = chosen.lower_flrp64 = true;
    chosen.lower_fmod = chosen.lower_ffract = chosen.lower_fisnormal = true;
    chosen.lower_ldexp = !host_target().mask_registers;
    chosen.lower_fdph = chosen.lower_scmp = chosen.lower_vector_cmp = true;
    chosen.lower_bitfield_extract = chosen.lower_bitfield_insert = true;
    chosen.lower_ifind_msb = chosen.lower_isign = true;
    chosen.lower_uadd_carry = chosen.lower_usub_borrow = true;
    chosen.lower_hadd = chosen.lower_hadd64 = true;
    chosen.lower_pack_half_2x16 = chosen.lower_unpack_half_2x16 = true;
    chosen.lower_extract_byte = chosen.lower_extract_word = true;
    chosen.lower_insert_byte = chosen.lower_insert_word = true;
    chosen.has_rotate8 = chosen.has_rotate16 = chosen.has_rotate32 = true;
    chosen.has_cs_global_id = chosen.lower_cs_local_index_to_id = true;
    chosen.support_8bit_alu = chosen.support_16bit_alu = true;
    chosen.lower_uniforms_to_ubo = chosen.driver_functions = true;
    chosen.max_unroll_iterations = 16;
    return chosen;
  });
}

void finalize(nir_shader* shader) {
  fill_positions(shader);
  name_objects(shader);
  RUN_PASS(bound_small_objects, shader);
  RUN_PASS(flatten_marking_records, shader);
  RUN_PASS(nir_lower_returns, shader);
  RUN_PASS(nir_lower_continue_constructs, shader);
  RUN_PASS(inline_waits, shader);
  RUN_PASS(nir_lower_fp16_casts, shader,
           nir_lower_fp16_cast_options(nir_lower_fp16_rtz | nir_lower_fp16_ru | nir_lower_fp16_rd |
                                       nir_lower_fp16_split_fp64));
  RUN_PASS(nir_lower_convert_alu_types, shader, nullptr);
  RUN_PASS(nir_lower_flrp, shader, 16 | 32 | 64, false);
  RUN_PASS(nir_lower_frexp, shader);
  RUN_PASS(lower_subgroups, shader);
  RUN_PASS(nir_lower_wrmasks, shader, nullptr, nullptr);
  RUN_PASS(split_scratch_access, shader);
  RUN_PASS(nir_opt_dce, shader);
}

bool simplify_arithmetic(nir_shader* shader) {
  bool progress = RUN_PASS(nir_opt_constant_folding, shader);
  progress |= RUN_PASS(nir_opt_algebraic, shader);
  progress |= RUN_PASS(nir_lower_alu_to_scalar, shader, nullptr, nullptr);
  progress |= RUN_PASS(nir_copy_prop, shader);
  progress |= RUN_PASS(nir_opt_cse, shader);
  progress |= RUN_PASS(nir_opt_dce, shader);
  return progress;
}

void specialize(nir_shader* shader, Variant& variant) {
  RUN_PASS(lower_ids, shader, variant);
  RUN_PASS(lower_images, shader, variant);
  RUN_PASS(nir_lower_pack, shader);
  scalarize(shader);
  RUN_PASS(lower_quick_math, shader);
  optimize_nir(shader);
  if (!is_stepped(shader) && RUN_PASS(restore_booleans, shader)) optimize_nir(shader);
  nir_convert_to_lcssa(shader, true, true);
  const bool unbounded = RUN_PASS(drop_needless_bounds, shader, variant);
  nir_opt_remove_phis(shader);
  if (RUN_PASS(use_ranges, shader, variant) || unbounded) optimize_nir(shader);
  fix_rounding(shader);
  if (variant.fixed.substitute(shader)) {
    optimize_nir(shader);
    if (RUN_PASS(use_ranges, shader, variant)) optimize_nir(shader);
  }
  // A chain that has become one conditional store may then join the store before it.
  for (unsigned round = 0;
       round < 2 && !is_stepped(shader) && RUN_PASS(merge_stores, shader, variant); ++round) {
    scalarize(shader);
    optimize_nir(shader);
  }
  if (!variant.scalar && !is_stepped(shader) && RUN_PASS(narrow_to_shorts, shader)) {
    optimize_nir(shader);
  }
  if (variant.waits) {
    variant.scalar = variant.scalar || waits_better_alone(shader, variant);
    if (RUN_PASS(take_turns, shader)) optimize_nir(shader);
  } else if (!is_stepped(shader) && RUN_PASS(hoist_from_loops, shader, variant)) {
    scalarize(shader);
    RUN_PASS(nir_opt_cse, shader);
    RUN_PASS(nir_opt_dce, shader);
  }
}

void finish_for_analysis(nir_shader* shader, const Variant& variant, bool long_vectors) {
  RUN_PASS(restore_comparisons, shader);
  RUN_PASS(balance_sums, shader);
  if (RUN_PASS(split_offsets, shader)) RUN_PASS(nir_opt_cse, shader);
  if (!is_stepped(shader)) RUN_PASS(merge_neighbouring_access, shader, 4U);
  for (unsigned most = 8; long_vectors && most <= 16; most *= 2) {
    RUN_PASS(merge_neighbouring_access, shader, most);
  }
  RUN_PASS(nir_lower_wrmasks, shader, nullptr, nullptr);
  RUN_PASS(nir_lower_pack, shader);
  RUN_PASS(isolate_barriers, shader);
  RUN_PASS(nir_convert_to_lcssa, shader, false, false);
  scalarize(shader);
  RUN_PASS(forward_constants, shader);
  if (!variant.scalar && RUN_PASS(mark_tables, shader, variant)) {
    RUN_PASS(narrow_arithmetic, shader);
    RUN_PASS(nir_opt_constant_folding, shader);
    RUN_PASS(nir_copy_prop, shader);
  }
  RUN_PASS(nir_opt_dce, shader);
}

}  // namespace trefoil::lanepipe
