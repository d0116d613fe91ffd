#include "lower/float_rules.h"
#include "lower/passes/passes.h"

namespace trefoil::lower {
namespace {

bool promote_variables(nir_shader* shader) {
  bool progress = drop_private_alignment(shader);
  progress |= index_rows_directly(shader);
  progress |= shield_vector_casts(shader);
  progress |= nir_opt_deref(shader);
  progress |= index_rows_by_pointer(shader);
  progress |= keep_strides_of_copies(shader);
  progress |= nir_split_var_copies(shader);
  progress |= nir_lower_vars_to_ssa(shader);
  return progress;
}

bool simplify_values(nir_shader* shader) {
  bool progress = nir_copy_prop(shader);
  progress |= nir_opt_remove_phis(shader);
  progress |= nir_opt_dce(shader);
  progress |= nir_opt_constant_folding(shader);
  progress |= nir_opt_cse(shader);
  return progress;
}

bool simplify_memory(nir_shader* shader) {
  bool progress = infer_address_spaces(shader);
  progress |= compare_offsets_as_signed(shader);
  progress |= nir_opt_memcpy(shader);
  progress |= nir_lower_vec3_to_vec4(shader, nir_var_mem_generic | nir_var_uniform);
  progress |= promote_variables(shader);
  progress |= expand_stale_copies(shader);
  progress |= forward_stores(shader);
  progress |= remove_dead_stores(shader);
  progress |= keep_strides_of_copies(shader);
  progress |= nir_lower_var_copies(shader);
  progress |= nir_remove_dead_variables(shader, nir_var_function_temp, nullptr);
  return progress;
}

// Where a loop's variable starts as a constant, nir_opt_if moves the arithmetic on it to the end of
// the turn before. Each such move is one more register carried round the loop.
void hide_starting_constants(nir_shader* shader) {
  rewrite_all<nir_phi_instr, nir_instr_type_phi>(shader, [](nir_builder* b, nir_phi_instr* phi) {
    if (phi->def.bit_size == 1 || nir_cf_node_prev(&phi->instr.block->cf_node)) return false;
    nir_foreach_phi_src(incoming, phi) {
      if (!nir_src_is_const(incoming->src)) continue;
      b->cursor = nir_after_block_before_jump(incoming->pred);
      nir_src_rewrite(&incoming->src, nir_build_alu1(b, nir_op_mov, incoming->src.ssa));
    }
    return true;
  });
}

// Under `if (pointer == 0)`, nir_opt_if puts the number in the pointer's place, which NIR forbids.
void hide_compared_pointers(nir_shader* shader) {
  rewrite_alus(shader, [](nir_builder* b, nir_alu_instr* alu) noexcept {
    if (alu->op != nir_op_ieq && alu->op != nir_op_ine) return false;
    for (nir_src* side : {&alu->src[0].src, &alu->src[1].src}) {
      if (nir_src_as_deref(*side)) nir_src_rewrite(side, nir_build_alu1(b, nir_op_mov, side->ssa));
    }
    return true;
  });
}

bool simplify_branches(nir_shader* shader) {
  hide_starting_constants(shader);
  hide_compared_pointers(shader);
  const bool progress = nir_opt_if(shader, nir_opt_if_optimize_phi_true_false);
  nir_copy_prop(shader);
  return progress;
}

bool simplify_control_flow(nir_shader* shader) {
  bool progress = nir_opt_dead_cf(shader);
  progress |= keeping_pointers_from_loops(shader, simplify_branches);
  // The branch round `argument.array[i]` may be what keeps `i` in range.
  constexpr bool speculate_indexed_loads = false;
  progress |= nir_opt_peephole_select(shader, 8, speculate_indexed_loads, true);
  progress |= keeping_pointers_from_loops(shader, nir_opt_loop);
  return progress;
}

}  // namespace

void tidy(nir_shader* shader) {
  // A second round promotes what the pointers promoted by the first one point to.
  for (int round = 0; round < 2; ++round) {
    nir_copy_prop(shader);
    promote_variables(shader);
  }
  simplify_values(shader);
  nir_remove_dead_variables(shader, nir_var_function_temp, nullptr);
}

void optimise(nir_shader* shader) {
  const nir_shader_compiler_options& options = *shader->options;
  // Passes can undo each other for ever, and any round leaves a correct shader.
  constexpr int most_rounds = 64;
  bool progress = true;
  for (int round = 0; progress && round < most_rounds; ++round) {
    progress = simplify_memory(shader);
    if (options.lower_to_scalar) {
      nir_lower_alu_to_scalar(shader, options.lower_to_scalar_filter, nullptr);
      nir_lower_phis_to_scalar(shader, false);
    }
    progress |= simplify_values(shader);
    progress |= narrow_integers(shader);
    nir_lower_alu(shader);
    progress |= simplify_algebra(shader);
    progress |= nir_opt_undef(shader);
    progress |= simplify_control_flow(shader);
    if (options.max_unroll_iterations == 0) continue;
    progress |= keeping_pointers_from_loops(shader, nir_opt_loop_unroll);
    if (!progress) progress = keeping_pointers_from_loops(shader, unroll_private_loops);
  }
  nir_sweep(shader);
}

}  // namespace trefoil::lower
