// A work-item that waits holds up the other lanes of its gang and the later gangs of its group, and
// may be waiting for just those. So it pauses after a few turns, and the code from its loop up to
// the next barrier is run again and again, each work-item skipping to the place where it paused:
//
//   for each barrier inside that code
//     until no work-item of the group is waiting      (all gangs have had a try)
//       while the gang waits and is patient
//         run the code from where each work-item is

#include <algorithm>
#include <unordered_set>
#include <vector>

#include "compiler/nir/nir_builder.h"
#include "compiler/nir/nir_control_flow.h"
#include "drivers/lanepipe/analysis/regions.h"
#include "drivers/lanepipe/instructions.h"
#include "drivers/lanepipe/passes/passes.h"
#include "nir/run_pass.h"
#include "nir/waiting_loops.h"

namespace trefoil::lanepipe {
namespace {

// Few, since a lane that has got a lock keeps it until its neighbours pause.
constexpr int turns_in_a_try = 4;

using Nodes = std::unordered_set<const nir_cf_node*>;

bool is_collective(nir_instr* instruction) {
  return instruction->type == nir_instr_type_intrinsic &&
         is_subgroup_operation(nir_instr_as_intrinsic(instruction));
}

// The barrier, if the node is what isolate_barriers() put round one.
nir_intrinsic_instr* barrier_in(nir_cf_node* node) {
  if (node->type != nir_cf_node_if) return nullptr;
  nir_instr* first = nir_block_first_instr(nir_if_first_then_block(nir_cf_node_as_if(node)));
  return first && is_group_barrier(first) ? nir_instr_as_intrinsic(first) : nullptr;
}

void add_with_parents(Nodes& nodes, const nir_cf_node* node) {
  while (node && nodes.insert(node).second) node = node->parent;
}

// Code that all work-items enter together, and that none need leave before all are through it.
struct Stretch {
  nir_cf_node* first;
  nir_cf_node* barrier;  // That ends it, or null for the end of the kernel.
};

// Finds the shortest stretches that hold all waiting loops, since code is slower inside one.
class Stretches {
 public:
  Stretches(nir_function_impl* kernel, const Nodes& waiting) : waiting_(waiting) {
    for (const nir_cf_node* loop : waiting) add_with_parents(holders_, loop);
    cover(&kernel->body, true);
  }

  const std::vector<Stretch>& all() const { return found_; }

 private:
  bool cover_inside(nir_cf_node* node) {
    if (node->type == nir_cf_node_loop) {
      return !waiting_.contains(node) && cover(&nir_cf_node_as_loop(node)->body, false);
    }
    nir_if* branch = nir_cf_node_as_if(node);
    return cover(&branch->then_list, false) && cover(&branch->else_list, false);
  }

  // Fails if a stretch would have to reach beyond the list.
  bool cover(exec_list* list, bool outermost) {
    auto* node = exec_node_data(nir_cf_node, exec_list_get_head(list), node);
    for (; node; node = nir_cf_node_next(node)) {
      const size_t before = found_.size();
      if (!holders_.contains(node) || cover_inside(node)) continue;
      found_.resize(before);
      nir_cf_node* first = node;
      for (; node && !barrier_in(node); node = nir_cf_node_next(node)) {
        if (jumps_out(node)) return false;
      }
      found_.push_back({first, node});
      if (!node) return outermost;
    }
    return true;
  }

  const Nodes& waiting_;
  Nodes holders_;
  std::vector<Stretch> found_;
};

// What stays inside goes through phis, and so would be neither a constant nor of any stride.
void hoist_cheap_values(nir_function_impl* kernel, const Stretch& stretch) {
  nir_metadata_require(kernel, nir_metadata_block_index);
  nir_block* before = nir_cf_node_as_block(nir_cf_node_prev(stretch.first));
  nir_block* end = stretch.barrier ? nir_cf_node_cf_tree_first(stretch.barrier) : nullptr;
  const auto is_outside = [](nir_src* used, void* last) {
    return used->ssa->parent_instr->block->index <= static_cast<nir_block*>(last)->index;
  };
  for (nir_block* block = nir_block_cf_tree_next(before); block != end;
       block = nir_block_cf_tree_next(block)) {
    nir_foreach_instr_safe(instruction, block) {
      nir_def* value = nir_instr_def(instruction);
      const bool cheap = instruction->type == nir_instr_type_alu
                             ? is_cheap(nir_instr_as_alu(instruction)->op)
                             : value && is_ambient({value, 0});
      if (cheap && nir_foreach_src(instruction, is_outside, before)) {
        nir_instr_move(nir_after_block(before), instruction);
      }
    }
  }
}

class Resumable {
 public:
  Resumable(nir_function_impl* kernel, const Nodes& waiting)
      : builder_(nir_builder_create(kernel)), waiting_(waiting) {}

  void build(const Stretch& stretch) {
    const auto end = [&] {
      return stretch.barrier ? nir_before_cf_node(stretch.barrier) : nir_after_impl(b->impl);
    };
    nir_cf_list code;
    nir_cf_extract(&code, nir_before_cf_node(stretch.first), end());
    b->cursor = end();
    set(place_, number(0));
    nir_loop* phases = nir_push_loop(b);
    nir_loop* rounds = nir_push_loop(b);
    set(tries_, number(0));
    nir_loop* tries = nir_push_loop(b);
    set(at_barrier_, number(0));
    nir_if* body = nir_push_if(b, nir_imm_true(b));
    nir_cf_reinsert(&code, b->cursor);
    find_pauses(&body->cf_node);
    make_resumable(&body->then_list);
    nir_pop_if(b, body);

    set(place_, nir_ineg(b, get(place_)));
    set(tries_, nir_iadd_imm(b, get(tries_), 1));
    nir_break_if(b, is_through());
    static_assert(patience_intrinsic == nir_intrinsic_vote_ieq);
    nir_break_if(b, nir_inot(b, nir_vote_ieq(b, 1, get(tries_))));
    nir_pop_loop(b, tries);

    nir_break_if(b, is_through());
    nir_intrinsic_set_execution_scope(nir_barrier(b), SCOPE_WORKGROUP);
    nir_pop_loop(b, rounds);

    nir_break_if(b, barriers_.empty() ? nir_imm_true(b) : is_running());
    merge_barriers_into(nir_barrier(b));
    nir_pop_loop(b, phases);
  }

 private:
  nir_def* make_register() { return nir_decl_reg(b, 1, 32, 0); }
  nir_def* number(int value) { return nir_imm_int(b, value); }
  nir_def* get(nir_def* place) { return nir_load_reg(b, place); }
  void set(nir_def* place, nir_def* value) { nir_store_reg(b, value, place); }
  nir_def* is_at(int place) { return nir_ieq_imm(b, get(place_), place); }
  nir_def* is_running() { return is_at(0); }
  nir_def* is_through() {
    nir_def* ended = is_running();
    return nir_ior(b, ended, nir_i2b(b, get(at_barrier_)));
  }
  nir_def* is_between(int first, int end) {
    return nir_ult_imm(b, nir_iadd_imm(b, get(place_), -first), end - first);
  }
  void move_if(nir_def* condition, int place) {
    nir_def* old = get(place_);
    set(place_, nir_bcsel(b, condition, number(place), old));
  }
  void pause_if(nir_def* condition, int place) {
    move_if(nir_iand(b, is_running(), condition), -place);
  }

  void find_pauses(nir_cf_node* body) {
    nir_foreach_block_in_cf_node(block, body) {
      nir_cf_node* node = nir_cf_node_next(&block->cf_node);
      if (node && (waiting_.contains(node) || barrier_in(node))) add_with_parents(pausing_, node);
    }
  }

  // A sub-group's lanes that have paused at different places must meet before its next operation.
  // That is as late as can be, since one of them may still have to release a lock.
  void add_gates(exec_list* list) {
    bool scattered = false;
    auto* node = exec_node_data(nir_cf_node, exec_list_get_head(list), node);
    for (; node; node = nir_cf_node_next(node)) {
      nir_instr* collective = nullptr;
      if (scattered && any_instruction(node, [&](nir_instr* instruction) {
            collective = instruction;
            return is_collective(instruction);
          })) {
        const bool in_block = node->type == nir_cf_node_block;
        b->cursor = in_block ? nir_before_instr(collective) : nir_before_cf_node(node);
        nir_if* gate = nir_push_if(b, nir_imm_true(b));
        gates_.insert(&gate->cf_node);
        if (in_block) node = &gate->cf_node;
        scattered = false;
      }
      scattered |= pausing_.contains(node);
    }
  }

  void make_resumable(exec_list* list) {
    add_gates(list);
    std::vector<nir_cf_node*> stops;
    foreach_list_typed(nir_cf_node, node, node, list) {
      if (pausing_.contains(node) || gates_.contains(node)) stops.push_back(node);
    }
    for (size_t index = 0; index <= stops.size(); ++index) {
      const auto end = [&] {
        return index < stops.size() ? nir_before_cf_node(stops[index]) : nir_after_cf_list(list);
      };
      nir_cf_list code;
      nir_cf_extract(
          &code, index > 0 ? nir_after_cf_node(stops[index - 1]) : nir_before_cf_list(list), end());
      b->cursor = end();
      nir_push_if(b, is_running());
      nir_cf_reinsert(&code, b->cursor);
    }
    for (nir_cf_node* node : stops) {
      b->cursor = nir_before_cf_node(node);
      if (gates_.contains(node)) {
        const int place = next_place_++;
        move_if(is_at(place), 0);
        pause_with_neighbours(place);
      } else if (nir_intrinsic_instr* barrier = barrier_in(node)) {
        pause_at(barrier);
        // NIR sets the registers of later phis as early as it can, which may be here.
        make_resumable(&nir_cf_node_as_if(node)->then_list);
      } else if (node->type == nir_cf_node_if) {
        make_resumable(nir_cf_node_as_if(node));
      } else {
        make_resumable(nir_cf_node_as_loop(node));
      }
    }
  }

  void pause_with_neighbours(int place) {
    pause_if(nir_vote_any(b, 1, nir_ilt_imm(b, get(place_), 0)), place);
  }

  void pause_at(nir_intrinsic_instr* barrier) {
    const int place = next_place_++;
    nir_def* arrives = nir_b2i32(b, is_running());
    set(at_barrier_, nir_ior(b, get(at_barrier_), arrives));
    move_if(is_running(), -place);
    move_if(is_at(place), 0);
    barriers_.push_back(barrier);
  }

  void make_resumable(nir_if* branch) {
    const int first = next_place_;
    make_resumable(&branch->then_list);
    b->cursor = nir_before_cf_node(&branch->cf_node);
    nir_def* skips_there = is_between(first, next_place_);
    nir_src_rewrite(&branch->condition,
                    nir_bcsel(b, is_running(), branch->condition.ssa, skips_there));
    make_resumable(&branch->else_list);
  }

  void make_resumable(nir_loop* loop) {
    const bool keeps_step = any_instruction(&loop->cf_node, is_collective);
    nir_def* turns = make_register();
    set(turns, number(0));
    const int first = next_place_;
    make_resumable(&loop->body);
    const int top = next_place_++;
    b->cursor = nir_before_cf_list(&loop->body);
    if (waiting_.contains(&loop->cf_node)) {
      pause_if(nir_ige_imm(b, get(turns), turns_in_a_try), top);
      set(turns, nir_iadd_imm(b, get(turns), 1));
    }
    nir_def* resumes = is_at(top);
    if (keeps_step) {
      // Those that paused within a turn finish it before any other begins the next.
      resumes = nir_iand(b, resumes, nir_inot(b, nir_vote_any(b, 1, is_between(first, top))));
    }
    move_if(resumes, 0);
    if (keeps_step) pause_with_neighbours(top);
    nir_def* skips_here = is_between(first, next_place_);
    nir_break_if(b, nir_inot(b, nir_ior(b, is_running(), skips_here)));
  }

  void merge_barriers_into(nir_intrinsic_instr* one) {
    nir_intrinsic_set_execution_scope(one, SCOPE_WORKGROUP);
    for (nir_intrinsic_instr* each : barriers_) {
      nir_intrinsic_set_memory_scope(
          one, std::max(nir_intrinsic_memory_scope(one), nir_intrinsic_memory_scope(each)));
      nir_intrinsic_set_memory_modes(
          one, nir_intrinsic_memory_modes(one) | nir_intrinsic_memory_modes(each));
      nir_intrinsic_set_memory_semantics(
          one, nir_memory_semantics(nir_intrinsic_memory_semantics(one) |
                                    nir_intrinsic_memory_semantics(each)));
      nir_instr_remove(&each->instr);
    }
  }

  nir_builder builder_;
  nir_builder* b = &builder_;
  const Nodes& waiting_;
  Nodes pausing_;  // Waiting loops, barriers, and all that holds one.
  Nodes gates_;    // Empty branches that mark where a sub-group meets.
  std::vector<nir_intrinsic_instr*> barriers_;
  int next_place_ = 1;
  // Zero while the work-item runs, a place while it skips there, and minus that when it has paused.
  nir_def* place_ = make_register();
  nir_def* at_barrier_ = make_register();
  nir_def* tries_ = make_register();
};

}  // namespace

bool take_turns(nir_shader* shader) {
  nir_function_impl* kernel = nir_shader_get_entrypoint(shader);
  Nodes waiting;
  for (nir_loop* loop : waiting_loops_of(kernel)) {
    // A barrier already lets the others go on.
    if (!any_instruction(&loop->cf_node, is_group_barrier)) waiting.insert(&loop->cf_node);
  }
  if (waiting.empty()) return false;

  RUN_PASS(isolate_barriers, shader);
  const Stretches stretches(kernel, waiting);
  for (const Stretch& stretch : stretches.all()) hoist_cheap_values(kernel, stretch);
  nir_foreach_block(block, kernel) nir_lower_phis_to_regs_block(block);
  for (const Stretch& stretch : stretches.all()) Resumable(kernel, waiting).build(stretch);
  nir_metadata_preserve(kernel, nir_metadata_none);
  nir_repair_ssa_impl(kernel);
  nir_lower_reg_intrinsics_to_ssa_impl(kernel);
  return true;
}

}  // namespace trefoil::lanepipe
