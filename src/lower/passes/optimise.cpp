#include "lower/float_rules.h"
#include "lower/memory/memory.h"
#include "lower/passes/passes.h"
#include "nir/positions.h"
#include "nir/simplify_values.h"

namespace trefoil::lower {
namespace {

// Passes can undo each other for ever, and any round leaves a correct shader.
constexpr int most_rounds = 64;

// Each round promotes what the pointers that were promoted in the one before point to.
bool promote_objects(nir_shader* shader) {
  bool progress = false;
  for (int round = 0; round < most_rounds; ++round) {
    bool changed = RUN_PASS(find_objects, shader);
    if (changed) simplify_values(shader);
    changed |= RUN_PASS(fold_constant_loads, shader);
    changed |= RUN_PASS(promote_private_memory, shader);
    if (!changed) break;
    simplify_values(shader);
    progress = true;
  }
  RUN_PASS(nir_remove_dead_variables, shader, nir_var_function_temp, nullptr);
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

bool simplify_branches(nir_shader* shader) {
  hide_starting_constants(shader);
  const bool progress = nir_opt_if(shader, nir_opt_if_optimize_phi_true_false);
  nir_copy_prop(shader);
  return progress;
}

// nir_opt_loop would make two exits into one, unless a phi follows the loop. That costs a phi for
// each value between them, and mixes a counter's exit, which all work-items take together, with one
// that they take alone.
bool simplify_loops(nir_shader* shader) {
  nir_foreach_function_impl(function, shader) {
    nir_builder b = nir_builder_at(nir_before_impl(function));
    nir_foreach_block(block, function) {
      const nir_cf_node* before = nir_cf_node_prev(&block->cf_node);
      if (!before || before->type != nir_cf_node_loop || block->predecessors->entries < 2) continue;
      nir_def* nothing = nir_undef(&b, 1, 32);
      nir_phi_instr* phi = nir_phi_instr_create(shader);
      nir_def_init(&phi->instr, &phi->def, 1, 32);
      set_foreach(block->predecessors, way) {
        nir_phi_instr_add_src(phi, static_cast<nir_block*>(const_cast<void*>(way->key)), nothing);
      }
      nir_instr_insert_before_block(block, &phi->instr);
    }
  }
  const bool progress = nir_opt_loop(shader);
  nir_opt_dce(shader);
  return progress;
}

bool simplify_control_flow(nir_shader* shader) {
  bool progress = RUN_PASS(nir_opt_dead_cf, shader);
  progress |= RUN_PASS(simplify_branches, shader);
  // The branch round `argument.array[i]` may be what keeps `i` in range.
  constexpr bool speculate_indexed_loads = false;
  progress |= RUN_PASS(nir_opt_peephole_select, shader, 8, speculate_indexed_loads, true);
  progress |= RUN_PASS(simplify_loops, shader);
  return progress;
}

}  // namespace

void tidy(nir_shader* shader) {
  simplify_values(shader);
  promote_objects(shader);
}

void optimise(nir_shader* shader, const Optimisation& chosen) {
  const nir_shader_compiler_options& options = *shader->options;
  // Its statements must stay where they are, once each.
  const bool stepped = is_stepped(shader);
  bool progress = true;
  for (int round = 0; progress && round < most_rounds; ++round) {
    progress = simplify_values(shader);
    progress |= promote_objects(shader);
    if (chosen.may_add_tables) progress |= RUN_PASS(share_read_only_copies, shader);
    if (!stepped) progress |= RUN_PASS(forward_stores, shader, chosen.keeps_idle_stores);
    if (options.lower_to_scalar) {
      RUN_PASS(nir_lower_alu_to_scalar, shader, options.lower_to_scalar_filter, nullptr);
      RUN_PASS(nir_lower_phis_to_scalar, shader, false);
    }
    progress |= simplify_values(shader);
    progress |= RUN_PASS(narrow_integers, shader);
    progress |= RUN_PASS(divide_by_shifts, shader);
    RUN_PASS(nir_lower_alu, shader);
    progress |= RUN_PASS(simplify_algebra, shader);
    progress |= RUN_PASS(nir_opt_undef, shader);
    if (stepped) {
      progress |= RUN_PASS(nir_opt_dead_cf, shader);
      continue;
    }
    progress |= simplify_control_flow(shader);
    if (!progress) progress = RUN_PASS(split_chosen_pointers, shader);
    if (options.max_unroll_iterations == 0) continue;
    progress |= RUN_PASS(nir_opt_loop_unroll, shader);
    if (!progress) progress = RUN_PASS(unroll_private_loops, shader);
  }
  nir_sweep(shader);
}

}  // namespace trefoil::lower
