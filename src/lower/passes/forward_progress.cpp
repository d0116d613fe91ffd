// A driver may run one sub-group up to its next barrier before it starts another, and then a
// sub-group that waits for another waits for ever. So the kernel is run in rounds, with a barrier
// between them. In each round a work-item skips to the place where it last paused, and runs until
// it ends, comes to a barrier or has spent some turns in a waiting loop.

#include <algorithm>

#include "compiler/nir/nir_control_flow.h"
#include "lower/passes/passes.h"
#include "nir/waiting_loops.h"

namespace trefoil::lower {
namespace {

constexpr int turns_in_a_round = 16;
constexpr int past_the_end = INT32_MAX;

enum Status { someone_paused = 1, someone_waited = 2 };

bool is_group_barrier(nir_instr* instruction) {
  if (instruction->type != nir_instr_type_intrinsic) return false;
  const nir_intrinsic_instr* barrier = nir_instr_as_intrinsic(instruction);
  return barrier->intrinsic == nir_intrinsic_barrier &&
         nir_intrinsic_execution_scope(barrier) >= SCOPE_WORKGROUP;
}

bool knows_of_sub_groups(nir_instr* instruction) {
  const nir_intrinsic_instr* use = nir_instr_as_intrinsic(instruction);
  return use->intrinsic == nir_intrinsic_load_subgroup_id ||
         use->intrinsic == nir_intrinsic_load_subgroup_invocation ||
         use->intrinsic == nir_intrinsic_load_subgroup_size ||
         use->intrinsic == nir_intrinsic_elect;
}

bool is_sub_group_barrier(nir_instr* instruction) {
  const nir_intrinsic_instr* barrier = nir_instr_as_intrinsic(instruction);
  return barrier->intrinsic == nir_intrinsic_barrier &&
         nir_intrinsic_execution_scope(barrier) == SCOPE_SUBGROUP;
}

// Constants and derefs must stay in sight of their users, and cannot go through phis.
void localise_constants(nir_function_impl* function) {
  nir_rematerialize_derefs_in_use_blocks_impl(function);
  nir_foreach_block(block, function) nir_lower_phis_to_regs_block(block);
  for (nir_instr* constant : instructions_of(function, nir_instr_type_load_const)) {
    nir_foreach_use_safe(use, nir_instr_def(constant)) {
      nir_instr* copy = nir_instr_clone(function->function->shader, constant);
      nir_instr_insert_before(nir_src_parent_instr(use), copy);
      nir_src_rewrite(use, nir_instr_def(copy));
    }
  }
}

class Rounds {
 public:
  // With `together`, a sub-group's work-items pause as one, as its operations need.
  Rounds(nir_function_impl* kernel, std::vector<nir_loop*> waiting, bool together)
      : builder_(nir_builder_create(kernel)), waiting_(std::move(waiting)), together_(together) {}

  void build() {
    for (nir_instr* instruction : instructions_of(b->impl, nir_instr_type_intrinsic)) {
      if (!is_group_barrier(instruction)) continue;
      b->cursor = nir_instr_remove(instruction);
      barriers_.push_back(nir_push_if(b, nir_imm_true(b)));
      nir_pop_if(b, nullptr);
    }
    localise_constants(b->impl);

    nir_cf_list kernel;
    nir_cf_extract(&kernel, nir_after_reg_decls(b->impl), nir_after_impl(b->impl));
    b->cursor = nir_after_impl(b->impl);
    set(place_, number(0));
    set(status_, number(0));
    nir_loop* rounds = nir_push_loop(b);
    set(turns_, number(0));
    nir_if* body = nir_push_if(b, nir_imm_true(b));
    nir_cf_reinsert(&kernel, b->cursor);
    make_resumable(&body->then_list);
    nir_pop_if(b, body);
    end_round();
    nir_pop_loop(b, rounds);
  }

 private:
  nir_variable* variable() { return nir_local_variable_create(b->impl, glsl_int_type(), nullptr); }
  nir_def* number(int value) { return nir_imm_int(b, value); }
  nir_def* get(nir_variable* variable) { return nir_load_var(b, variable); }
  void set(nir_variable* variable, nir_def* value) { nir_store_var(b, variable, value, 1); }
  nir_def* is_at(int place) { return nir_ieq_imm(b, get(place_), place); }
  nir_def* is_running() { return is_at(0); }
  nir_def* is_paused() { return nir_ilt_imm(b, get(place_), 0); }
  nir_def* is_between(int first, int end) {
    return nir_ult_imm(b, nir_iadd_imm(b, get(place_), -first), end - first);
  }
  nir_def* any_of_sub_group(nir_def* condition) {
    return together_ ? nir_vote_any(b, 1, condition) : condition;
  }
  void move_if(nir_def* condition, int place) {
    set(place_, nir_bcsel(b, condition, number(place), get(place_)));
  }

  bool has_pause(nir_cf_node* node) const {
    const auto lies_within = [node](auto* pause) {
      nir_cf_node* outer = &pause->cf_node;
      while (outer != nullptr && outer != node) outer = outer->parent;
      return outer != nullptr;
    };
    return std::ranges::any_of(waiting_, lies_within) ||
           std::ranges::any_of(barriers_, lies_within);
  }

  void make_resumable(exec_list* list) {
    std::vector<nir_cf_node*> pausing;
    foreach_list_typed(nir_cf_node, node, node, list) {
      if (has_pause(node)) pausing.push_back(node);
    }
    for (size_t index = 0; index <= pausing.size(); ++index) {
      const auto end = [&] {
        return index < pausing.size() ? nir_before_cf_node(pausing[index])
                                      : nir_after_cf_list(list);
      };
      nir_cf_list code;
      nir_cf_extract(&code,
                     index > 0 ? nir_after_cf_node(pausing[index - 1]) : nir_before_cf_list(list),
                     end());
      b->cursor = end();
      nir_push_if(b, is_running());
      nir_cf_reinsert(&code, b->cursor);
    }
    for (nir_cf_node* node : pausing) {
      if (node->type == nir_cf_node_loop) {
        make_resumable(nir_cf_node_as_loop(node));
      } else if (std::ranges::count(barriers_, nir_cf_node_as_if(node)) == 0) {
        make_resumable(nir_cf_node_as_if(node));
      } else {
        // NIR sets the registers of later phis as early as it can, which may be here.
        make_resumable(&nir_cf_node_as_if(node)->then_list);
        pause_at_barrier(node);
        continue;
      }
      b->cursor = nir_after_cf_node(node);
      rejoin(next_place_++, nir_imm_true(b));
    }
  }

  void make_resumable(nir_if* branch) {
    const int first = next_place_;
    make_resumable(&branch->then_list);
    b->cursor = nir_before_cf_node(&branch->cf_node);
    nir_src_rewrite(&branch->condition, nir_bcsel(b, is_running(), branch->condition.ssa,
                                                  is_between(first, next_place_)));
    make_resumable(&branch->else_list);
  }

  void make_resumable(nir_loop* loop) {
    const int first = next_place_;
    make_resumable(&loop->body);
    const int top = next_place_++;
    b->cursor = nir_before_cf_list(&loop->body);
    if (std::ranges::count(waiting_, loop) != 0) {
      set(turns_, nir_iadd(b, get(turns_), nir_b2i32(b, is_running())));
      move_if(nir_iand(b, is_running(), nir_ige_imm(b, get(turns_), turns_in_a_round)), -top);
    }
    // Those that paused within a turn finish it before any other begins the next.
    rejoin(top, nir_inot(b, any_of_sub_group(is_between(first, top))));
    nir_break_if(b, nir_inot(b, nir_ior(b, is_running(), is_between(first, next_place_))));
  }

  // Where a sub-group's paths meet, its work-items stay together: if one has paused, all do.
  void rejoin(int place, nir_def* may_resume) {
    move_if(nir_iand(b, is_at(place), may_resume), 0);
    move_if(nir_iand(b, is_running(), any_of_sub_group(is_paused())), -place);
  }

  // After a round in which nobody waited, the whole group is at the barrier.
  void pause_at_barrier(nir_cf_node* marker) {
    const int place = next_place_++;
    b->cursor = nir_after_cf_node(marker);
    nir_def* resumes = is_at(place);
    move_if(nir_ior(b, resumes, is_running()), -place);
    move_if(nir_iand(b, resumes, nir_ieq_imm(b, get(status_), someone_paused)), 0);
  }

  void end_round() {
    nir_def* waited = nir_iand(b, is_paused(), nir_ige_imm(b, get(turns_), turns_in_a_round));
    nir_def* own = nir_bcsel(b, waited, number(someone_paused | someone_waited),
                             nir_bcsel(b, is_paused(), number(someone_paused), number(0)));
    set(place_, nir_bcsel(b, is_paused(), nir_ineg(b, get(place_)), number(past_the_end)));

    nir_deref_instr* shared = nir_build_deref_var(
        b, nir_variable_create(b->shader, nir_var_mem_shared, glsl_int_type(), "status"));
    const nir_variable_mode all = nir_var_mem_shared | nir_var_mem_global | nir_var_image;
    work_group_barrier(b, all);
    nir_store_deref(b, shared, number(0), 1);
    work_group_barrier(b, all);
    _nir_build_deref_atomic(b, 32, &shared->def, own, {.atomic_op = nir_atomic_op_ior});
    work_group_barrier(b, all);
    set(status_, nir_load_deref(b, shared));
    nir_break_if(b, nir_ieq_imm(b, get(status_), 0));
  }

  nir_builder builder_;
  nir_builder* b = &builder_;
  std::vector<nir_loop*> waiting_;
  bool together_;
  std::vector<nir_if*> barriers_;  // Empty branches that mark where barriers were.
  int next_place_ = 1;
  // Zero while the work-item runs, a place while it skips there, and minus that when it has paused.
  nir_variable* place_ = variable();
  nir_variable* turns_ = variable();   // Of waiting loops, in this round.
  nir_variable* status_ = variable();  // Of the whole group, in the round before.
};

}  // namespace

bool ensure_forward_progress(nir_shader* shader, bool for_any_kernel) {
  nir_function_impl* kernel = nir_shader_get_entrypoint(shader);
  const auto intrinsics = instructions_of(kernel, nir_instr_type_intrinsic);
  const bool asks = std::ranges::any_of(intrinsics, knows_of_sub_groups);
  if (!asks && !for_any_kernel) return false;
  std::vector<nir_loop*> waiting;
  nir_foreach_block(block, kernel) {
    nir_loop* loop = nir_block_get_following_loop(block);
    if (loop != nullptr && is_waiting_loop(loop)) waiting.push_back(loop);
  }
  if (waiting.empty()) return false;

  nir_shader_gather_info(shader, kernel);
  const bool together = asks || shader->info.uses_wide_subgroup_intrinsics ||
                        std::ranges::any_of(intrinsics, is_sub_group_barrier);
  Rounds(kernel, std::move(waiting), together).build();
  nir_metadata_preserve(kernel, nir_metadata_none);
  nir_repair_ssa_impl(kernel);
  nir_lower_reg_intrinsics_to_ssa_impl(kernel);
  return true;
}

}  // namespace trefoil::lower
