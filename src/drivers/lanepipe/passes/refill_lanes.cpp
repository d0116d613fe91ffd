// Where a loop's length differs much between work-items, most lanes of a gang soon have nothing to
// do. So the kernel runs in rounds:
//
//   loop
//     unless paused: take the next work-item or leave, and run the code before the loop
//     the loop, which pauses once enough lanes have idled
//     unless paused: run the code after the loop

#include <algorithm>
#include <vector>

#include "compiler/nir/nir_builder.h"
#include "compiler/nir/nir_control_flow.h"
#include "drivers/lanepipe/analysis/regions.h"
#include "drivers/lanepipe/analysis/turns.h"
#include "drivers/lanepipe/instructions.h"
#include "drivers/lanepipe/passes/loops.h"
#include "drivers/lanepipe/passes/passes.h"
#include "drivers/lanepipe/target.h"

namespace trefoil::lanepipe {
namespace {

// In instructions on vectors, roughly.
double instructions_in(nir_cf_node* node, const Shapes& shapes) {
  double size = 0;
  for_each_instruction(node, [&](nir_instr* instruction) {
    const auto access = access_of(instruction);
    const bool arithmetic = instruction->type == nir_instr_type_alu;
    const double own = access && shapes[access->address].has(by_lane)                 ? 40
                       : arithmetic && is_division(nir_instr_as_alu(instruction)->op) ? 30
                                                                                      : arithmetic;
    size += own * weight(instruction->block);
  });
  return size;
}

// Of the outermost loops that lanes leave one by one.
nir_loop* heaviest_ragged_loop(nir_function_impl* function, const Shapes& shapes) {
  nir_loop* heaviest = nullptr;
  nir_foreach_block(block, function) {
    nir_loop* loop = nir_block_get_following_loop(block);
    if (!loop || loop_of(&loop->cf_node) || !ends_by_data(loop, shapes)) continue;
    if (!heaviest ||
        instructions_in(&loop->cf_node, shapes) > instructions_in(&heaviest->cf_node, shapes)) {
      heaviest = loop;
    }
  }
  return heaviest;
}

bool reads_position(nir_instr* instruction) {
  return instruction->type == nir_instr_type_intrinsic &&
         nir_instr_as_intrinsic(instruction)->intrinsic == nir_intrinsic_load_global_invocation_id;
}

// Only the first coordinate differs between the work-items of one call.
bool reads_own_position(nir_instr* instruction) {
  const auto reads_others = [](nir_src* used, void*) {
    return !reads_position(used->ssa->parent_instr) || (nir_src_components_read(used) & 1) == 0;
  };
  return !nir_foreach_src(instruction, reads_others, nullptr);
}

class Rounds {
 public:
  Rounds(nir_function_impl* function, nir_loop* loop)
      : builder_(nir_builder_at(nir_before_impl(function))), loop_(loop) {}

  // Returns the loop of rounds.
  nir_loop* build() {
    nir_function_impl* function = b->impl;
    const std::vector<nir_instr*> common = find_common();
    // Later registers are declared above this one, so all of them stay outside the rounds.
    paused_ = nir_decl_reg(b, 1, 1, 0);
    // Common values move first: one that was still in the loop would leave it through a phi, which
    // its common users cannot reach.
    nir_cursor start = nir_after_instr(paused_->parent_instr);
    for (nir_instr* instruction : common) {
      nir_instr_move(start, instruction);
      start = nir_after_instr(instruction);
    }
    recompute_after_loop();
    nir_def* item = nir_decl_reg(b, 1, 32, 0);
    count_from_item(item);
    demote_phis();

    nir_cf_list code;
    nir_cf_extract(&code, start, nir_after_impl(function));
    b->cursor = nir_after_impl(function);
    nir_store_reg(b, nir_imm_false(b), paused_);
    nir_loop* rounds = nir_push_loop(b);
    for (nir_def* result : results_) forget(result);
    nir_push_if(b, is_running());
    nir_store_reg(b, nir_first_invocation(b), item);
    nir_pop_if(b, nullptr);
    nir_break_if(b, nir_ilt_imm(b, nir_load_reg(b, item), 0));
    nir_if* whole = nir_push_if(b, nir_imm_true(b));
    nir_cf_reinsert(&code, b->cursor);
    make_resumable(&whole->cf_node);
    add_pause();
    nir_metadata_preserve(function, nir_metadata_none);
    nir_repair_ssa_impl(function);
    nir_lower_reg_intrinsics_to_ssa_impl(function);
    drop_stale_values(rounds);
    return rounds;
  }

 private:
  static_assert(next_item_intrinsic == nir_intrinsic_first_invocation);
  static_assert(refill_intrinsic == nir_intrinsic_elect);

  static constexpr unsigned most_recomputed_steps = 10;

  // A branch round the loop.
  struct Detour {
    nir_if* branch;
    bool first_side;  // Holds the loop.
    nir_def* strays;  // Whether the lane takes the other side.
  };

  nir_def* is_running() { return nir_inot(b, nir_load_reg(b, paused_)); }

  // What is the same for all work-items would lose that in going from round to round.
  std::vector<nir_instr*> find_common() const {
    std::vector<nir_instr*> common;
    for_each_instruction(&b->impl->cf_node, [&](nir_instr* instruction) {
      instruction->pass_flags = 0;
      const auto is_common = [](nir_src* used, void*) {
        return used->ssa->parent_instr->pass_flags != 0;
      };
      const auto access = access_of(instruction);
      const bool always_read =
          access && access->constant && instruction->block == nir_start_block(b->impl);
      if ((!is_movable(instruction) && !always_read) ||
          !nir_foreach_src(instruction, is_common, nullptr) || reads_own_position(instruction)) {
        return;
      }
      instruction->pass_flags = 1;
      common.push_back(instruction);
    });
    return common;
  }

  // Whether a few cheap steps make the value from the position and from common values.
  static bool follows_from_position(nir_def* value, unsigned& steps) {
    nir_instr* maker = value->parent_instr;
    if (maker->pass_flags != 0) return true;
    if (maker->type != nir_instr_type_alu || ++steps > most_recomputed_steps) return false;
    const nir_alu_instr* alu = nir_instr_as_alu(maker);
    return (is_cheap(alu->op) || nir_op_is_vec_or_mov(alu->op)) &&
           std::all_of(
               alu->src, alu->src + nir_op_infos[alu->op].num_inputs,
               [&](const nir_alu_src& used) { return follows_from_position(used.src.ssa, steps); });
  }

  nir_def* recomputed(nir_def* value) {
    if (value->parent_instr->pass_flags != 0) return value;
    nir_alu_instr* copy = nir_alu_instr_clone(b->shader, nir_instr_as_alu(value->parent_instr));
    for (unsigned index = 0; index < nir_op_infos[copy->op].num_inputs; ++index) {
      copy->src[index].src = nir_src_for_ssa(recomputed(copy->src[index].src.ssa));
    }
    nir_builder_instr_insert(b, &copy->instr);
    return &copy->def;
  }

  // An index that went from round to round would cost a blend in each, and hide its address's form.
  void recompute_after_loop() {
    const unsigned first = nir_loop_first_block(loop_)->index;
    const unsigned last = nir_loop_last_block(loop_)->index;
    std::vector<nir_src*> uses;
    for_each_instruction(&b->impl->cf_node, [&](nir_instr* instruction) {
      nir_def* value = nir_instr_def(instruction);
      unsigned steps = 0;
      if (!value || instruction->block->index >= first || instruction->pass_flags != 0 ||
          !follows_from_position(value, steps)) {
        return;
      }
      nir_foreach_use(use, value) {
        const nir_instr* user = nir_src_parent_instr(use);
        if (user->type != nir_instr_type_phi && user->block->index > last) uses.push_back(use);
      }
    });
    for (nir_src* use : uses) {
      b->cursor = nir_before_src(use);
      nir_src_rewrite(use, recomputed(use->ssa));
    }
  }

  void count_from_item(nir_def* item) {
    std::vector<nir_src*> uses;
    for_each_instruction(&b->impl->cf_node, [&](nir_instr* instruction) {
      if (!reads_position(instruction)) return;
      nir_foreach_use(use, nir_instr_def(instruction)) {
        if (nir_src_parent_instr(use)->pass_flags == 0) uses.push_back(use);
      }
    });
    for (nir_src* use : uses) {
      b->cursor = nir_before_src(use);
      nir_def* first = nir_channel(b, use->ssa, 0);
      nir_def* own = nir_iadd(b, first, nir_u2u64(b, nir_load_reg(b, item)));
      nir_src_rewrite(use, nir_vector_insert_imm(b, use->ssa, own, 0));
    }
  }

  // Those of the loop and of the branches round it, which get new ways in.
  void demote_phis() {
    nir_convert_loop_to_lcssa(loop_);
    for (nir_cf_node* node = &loop_->cf_node; node->parent; node = node->parent) {
      nir_foreach_phi_safe(phi, nir_cf_node_as_block(nir_cf_node_next(node))) {
        results_.push_back(demote(phi).place);
      }
    }
    nir_foreach_phi_safe(phi, nir_loop_first_block(loop_)) {
      const Demoted carried = demote(phi);
      nir_def* saved = nir_decl_reg(b, carried.value->num_components, carried.value->bit_size, 0);
      b->cursor = nir_before_cf_node(&loop_->cf_node);
      nir_store_reg(b, carried.initial, saved);
      state_.push_back({carried, saved});
    }
  }

  void skip_if_paused(nir_cursor first, llvm::function_ref<nir_cursor()> end) {
    nir_cf_list code;
    nir_cf_extract(&code, first, end());
    b->cursor = end();
    nir_push_if(b, is_running());
    nir_cf_reinsert(&code, b->cursor);
  }

  void make_resumable(const nir_cf_node* outermost) {
    for (nir_cf_node* node = &loop_->cf_node; node != outermost; node = node->parent) {
      nir_if* branch = nir_cf_node_as_if(node->parent);
      const bool first_side = first_block_beside(node) == nir_if_first_then_block(branch);
      exec_list* side = first_side ? &branch->then_list : &branch->else_list;
      skip_if_paused(nir_before_cf_list(side), [&] { return nir_before_cf_node(node); });
      skip_if_paused(nir_after_cf_node(node), [&] { return nir_after_cf_list(side); });
      if (&branch->cf_node == outermost) break;
      // A paused lane takes the loop's side again, since it skips this with all before the branch.
      nir_def* strays = nir_decl_reg(b, 1, 1, 0);
      nir_def* condition = branch->condition.ssa;
      b->cursor = nir_before_cf_node(&branch->cf_node);
      nir_store_reg(b, first_side ? nir_inot(b, condition) : condition, strays);
      detours_.push_back({branch, first_side, strays});
    }
    for (const auto& [branch, first_side, strays] : detours_) {
      b->cursor = nir_before_cf_node(const_cast<nir_cf_node*>(outermost));
      nir_store_reg(b, nir_imm_false(b), strays);
      b->cursor = nir_before_cf_node(&branch->cf_node);
      nir_def* away = nir_load_reg(b, strays);
      nir_src_rewrite(&branch->condition, first_side ? nir_inot(b, away) : away);
      b->cursor = nir_before_cf_list(first_side ? &branch->else_list : &branch->then_list);
      nir_store_reg(b, nir_imm_false(b), paused_);
    }
  }

  static nir_block* first_block_beside(nir_cf_node* node) {
    while (nir_cf_node_prev(node)) node = nir_cf_node_prev(node);
    return nir_cf_node_as_block(node);
  }

  // A lane that leaves the loop for good saves nothing, and one that pauses has no results.
  void add_pause() {
    b->cursor = nir_before_cf_node(&loop_->cf_node);
    nir_store_reg(b, nir_imm_false(b), paused_);
    for (const auto& [carried, saved] : state_) {
      nir_store_reg(b, nir_load_reg(b, saved), carried.place);
      forget(saved);
    }
    b->cursor = nir_before_cf_list(&loop_->body);
    nir_push_if(b, nir_elect(b, 1));
    nir_store_reg(b, nir_imm_true(b), paused_);
    for (const auto& [carried, saved] : state_) {
      nir_store_reg(b, nir_load_reg(b, carried.place), saved);
    }
    nir_jump(b, nir_jump_break);
  }

  // A lane that goes past the loop is not paused, and so needs nothing from an earlier round.
  void drop_stale_values(nir_loop* rounds) {
    b->cursor = nir_before_impl(b->impl);
    for (const auto& [branch, first_side, strays] : detours_) {
      nir_block* way = first_side ? nir_if_last_else_block(branch) : nir_if_last_then_block(branch);
      nir_foreach_phi(phi, way->successors[0]) {
        nir_src& value = nir_phi_get_src_from_block(phi, way)->src;
        const nir_instr* maker = value.ssa->parent_instr;
        if (maker->type == nir_instr_type_phi && maker->block == nir_loop_first_block(rounds)) {
          nir_src_rewrite(&value, nir_undef(b, phi->def.num_components, phi->def.bit_size));
        }
      }
    }
  }

  void forget(nir_def* place) {
    const nir_intrinsic_instr* declaration = nir_reg_get_decl(place);
    nir_store_reg(b,
                  nir_undef(b, nir_intrinsic_num_components(declaration),
                            nir_intrinsic_bit_size(declaration)),
                  place);
  }

  nir_builder builder_;
  nir_builder* b = &builder_;
  nir_loop* loop_;
  nir_def* paused_ = nullptr;
  std::vector<nir_def*> results_;  // Registers that are read in the round that writes them.
  std::vector<Detour> detours_;
  std::vector<std::pair<Demoted, nir_def*>> state_;  // Each with its place during a pause.
};

}  // namespace

bool refill_lanes(nir_shader* shader, Variant& variant, Turns& turns) {
  nir_function_impl* function = nir_shader_get_entrypoint(shader);
  // A function that is called would ask the gang for the position.
  nir_foreach_function_impl(callee, shader) {
    if (callee != function && any_instruction(&callee->cf_node, reads_position)) return false;
  }
  nir_convert_to_lcssa(shader, true, true);
  index_function(function);
  const Shapes shapes(function, variant, {.lanes = host_target().lanes()});
  nir_loop* loop = heaviest_ragged_loop(function, shapes);
  if (!loop) return false;
  constexpr double fixed_cost = 60;
  const double inside = instructions_in(&loop->cf_node, shapes);
  const double outside = instructions_in(&function->cf_node, shapes) - inside + fixed_cost;
  const double turn = inside / weight(nir_loop_first_block(loop)) + 4;
  variant.refills = true;
  variant.turns_in_refill = uint16_t(std::clamp(outside / turn, 1.0, 1000.0));
  turns.set(Rounds(function, loop).build(), 1.3);
  turns.set(loop, turns[loop] / 1.3);
  return true;
}

}  // namespace trefoil::lanepipe
