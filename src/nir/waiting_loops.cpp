// A loop waits if what it watches in memory decides its end, and nothing ends it while that memory
// stays as it is.

#include "nir/waiting_loops.h"

#include <algorithm>
#include <array>
#include <optional>
#include <unordered_map>
#include <unordered_set>

namespace trefoil {
namespace {

bool may_store_to_private_memory(const nir_intrinsic_instr* store) {
  switch (store->intrinsic) {
    case nir_intrinsic_store_scratch: return true;
    case nir_intrinsic_store_deref:
      return nir_deref_mode_may_be(nir_src_as_deref(store->src[0]), nir_var_function_temp);
    case nir_intrinsic_store_ssbo: {
      // This names the variable, or else the modes that it may have.
      const nir_src object = store->src[1];
      const uint64_t modes = nir_src_is_const(object) ? nir_src_as_uint(object)
                                                      : uint64_t{nir_src_as_deref(object)->modes};
      return (modes & nir_var_function_temp) != 0;
    }
    default: return false;
  }
}

bool is_load(const nir_intrinsic_instr* access) {
  return access->intrinsic == nir_intrinsic_load_global ||
         access->intrinsic == nir_intrinsic_load_shared ||
         access->intrinsic == nir_intrinsic_load_ssbo ||
         access->intrinsic == nir_intrinsic_load_deref;
}

bool is_atomic(const nir_intrinsic_instr* access, nir_atomic_op operation) {
  return nir_intrinsic_has_atomic_op(access) && nir_intrinsic_atomic_op(access) == operation;
}

// The operands of an atomic come last, after however many sources its address has.
nir_src operand_from_end(const nir_intrinsic_instr* atomic, unsigned distance) {
  const bool image = nir_intrinsic_has_image_dim(atomic);
  const unsigned count = nir_intrinsic_infos[atomic->intrinsic].num_srcs;
  return atomic->src[image ? 3 : count - 1 - distance];
}

bool sees_other_work_items(const nir_intrinsic_instr* access) {
  if (nir_intrinsic_has_atomic_op(access)) return !list_is_empty(&access->def.uses);
  return is_load(access) && nir_intrinsic_has_access(access) &&
         (nir_intrinsic_access(access) & (ACCESS_VOLATILE | ACCESS_COHERENT)) != 0;
}

bool is_local_load(const nir_intrinsic_instr* access) {
  return access->intrinsic == nir_intrinsic_load_shared;
}

using Functions = std::unordered_set<const nir_function*>;

// Looks into the functions that this one calls too.
bool has_access(const nir_function* function, bool (*is_wanted)(const nir_intrinsic_instr*),
                Functions& searched) {
  if (function->impl == nullptr || !searched.insert(function).second) return false;
  nir_foreach_block(block, function->impl) {
    nir_foreach_instr(instruction, block) {
      if (instruction->type == nir_instr_type_call
              ? has_access(nir_instr_as_call(instruction)->callee, is_wanted, searched)
              : instruction->type == nir_instr_type_intrinsic &&
                    is_wanted(nir_instr_as_intrinsic(instruction))) {
        return true;
      }
    }
  }
  return false;
}

nir_intrinsic_instr* intrinsic_of(nir_instr* instruction) {
  return instruction->type == nir_instr_type_intrinsic ? nir_instr_as_intrinsic(instruction)
                                                       : nullptr;
}

nir_op operation_of(const nir_def* value) {
  const nir_instr* maker = value->parent_instr;
  return maker->type == nir_instr_type_alu ? nir_instr_as_alu(maker)->op : nir_num_opcodes;
}

std::vector<nir_def*> inputs_of(nir_def* value) {
  std::vector<nir_def*> inputs;
  const auto add = [](nir_src* input, void* list) {
    static_cast<std::vector<nir_def*>*>(list)->push_back(input->ssa);
    return true;
  };
  nir_foreach_src(value->parent_instr, add, &inputs);
  return inputs;
}

// A selection, or a phi after an `if`.
struct Choice {
  nir_def* condition;
  std::array<nir_def*, 2> options;  // If it is false, and if it is true.
};

std::optional<Choice> choice_of(nir_def* value) {
  if (operation_of(value) == nir_op_bcsel) {
    const std::vector<nir_def*> inputs = inputs_of(value);
    return Choice{inputs[0], {inputs[2], inputs[1]}};
  }
  if (value->parent_instr->type != nir_instr_type_phi) return std::nullopt;
  nir_phi_instr* phi = nir_instr_as_phi(value->parent_instr);
  nir_cf_node* before = nir_cf_node_prev(&phi->instr.block->cf_node);
  if (before == nullptr || before->type != nir_cf_node_if || exec_list_length(&phi->srcs) != 2) {
    return std::nullopt;
  }
  nir_if* branch = nir_cf_node_as_if(before);
  return Choice{branch->condition.ssa,
                {nir_phi_get_src_from_block(phi, nir_if_last_else_block(branch))->src.ssa,
                 nir_phi_get_src_from_block(phi, nir_if_last_then_block(branch))->src.ssa}};
}

nir_loop* loop_round(const nir_block* block) {
  nir_cf_node* outer = block->cf_node.parent;
  while (outer->type != nir_cf_node_loop) outer = outer->parent;
  return nir_cf_node_as_loop(outer);
}

bool lies_in(nir_loop* loop, const nir_instr* instruction) {
  return instruction->block->index >= nir_loop_first_block(loop)->index &&
         instruction->block->index <= nir_loop_last_block(loop)->index;
}

// Whether the loop goes on with an address, a stored value or an argument that is made from this.
bool feeds_work(nir_loop* loop, nir_def* start) {
  std::unordered_set<nir_def*> seen{start};
  for (std::vector pending{start}; !pending.empty();) {
    nir_def* value = pending.back();
    pending.pop_back();
    nir_foreach_use(use, value) {
      nir_instr* user = nir_src_parent_instr(use);
      if (!lies_in(loop, user) || nir_block_ends_in_break(user->block)) continue;
      if (user->type == nir_instr_type_call || intrinsic_of(user) != nullptr) return true;
      nir_def* result = nir_instr_def(user);
      if (result != nullptr && result->bit_size > 1 && seen.insert(result).second) {
        pending.push_back(result);
      }
    }
  }
  return false;
}

// All that the given values decide within a loop.
class Influence {
 public:
  Influence(nir_loop* loop, std::vector<nir_def*> values)
      : loop_(loop), pending_(std::move(values)) {
    while (!pending_.empty()) {
      nir_def* value = pending_.back();
      pending_.pop_back();
      if (!lies_in(loop, value->parent_instr) || !seen_.insert(value).second) continue;
      nir_foreach_use_including_if(use, value) {
        if (nir_src_is_if(use)) {
          follow(nir_src_parent_if(use));
        } else if (lies_in(loop, nir_src_parent_instr(use))) {
          follow(nir_src_parent_instr(use));
        }
      }
    }
  }

  bool reaches_exit() const { return reaches_exit_; }

 private:
  // Private memory is not followed, so what is stored there may decide anything.
  void follow(nir_instr* user) {
    if (nir_def* result = nir_instr_def(user)) pending_.push_back(result);
    note_private_store(user);
    reaches_exit_ |= tells_group(intrinsic_of(user));
  }

  // One work-item may look for all, and leave what it saw in a variable of the group.
  bool tells_group(const nir_intrinsic_instr* store) const {
    return store != nullptr && store->intrinsic == nir_intrinsic_store_shared &&
           (nir_src_is_const(store->src[1]) || !lies_in(loop_, store->src[1].ssa->parent_instr));
  }

  void note_private_store(nir_instr* instruction) {
    const nir_intrinsic_instr* store = intrinsic_of(instruction);
    reaches_exit_ |= instruction->type == nir_instr_type_call ||
                     (store != nullptr && may_store_to_private_memory(store));
  }

  void follow(nir_if* branch) {
    const unsigned start = nir_if_first_then_block(branch)->index;
    if (start > nir_loop_last_block(loop_)->index) return;
    add_phis_after(&branch->cf_node);
    nir_loop* own_loop = loop_round(nir_if_first_then_block(branch));
    nir_foreach_block_in_cf_node(block, &branch->cf_node) {
      nir_foreach_instr(instruction, block) note_private_store(instruction);
      if (!nir_block_ends_in_jump(block) || loop_round(block) != own_loop) continue;
      if (own_loop == loop_) {
        reaches_exit_ = true;
      } else {
        add_results_of(own_loop);
      }
    }
  }

  // How often an inner loop turns decides what it leaves behind.
  void add_results_of(nir_loop* inner) {
    nir_foreach_phi(phi, nir_loop_first_block(inner)) pending_.push_back(&phi->def);
    add_phis_after(&inner->cf_node);
  }

  void add_phis_after(nir_cf_node* node) {
    nir_foreach_phi(phi, nir_cf_node_cf_tree_next(node)) pending_.push_back(&phi->def);
  }

  nir_loop* loop_;
  std::vector<nir_def*> pending_;
  std::unordered_set<nir_def*> seen_;
  bool reaches_exit_ = false;
};

// How a loop's values go from one turn to the next.
class Turns {
 public:
  explicit Turns(nir_loop* loop) : loop_(loop), header_(nir_loop_first_block(loop)) {}

  // Whether every turn comes by an exit that is taken in the end, if nobody interferes.
  bool end_unaided() const { return has_sure_exit(&loop_->body); }

  // Whether the next turn may load from the same address.
  bool may_repeat(nir_def* load) const {
    const std::vector<nir_phi_instr*> variables = variables_behind(load);
    if (variables.empty()) return true;
    nir_foreach_phi_src(way, variables[0]) {
      Decisions decisions;
      const auto stays = [&](nir_phi_instr* phi) {
        return may_be(nir_phi_get_src_from_block(phi, way->pred)->src.ssa, &phi->def, decisions);
      };
      if (way->pred->index >= header_->index && std::ranges::all_of(variables, stays)) return true;
    }
    return false;
  }

 private:
  using Decisions = std::unordered_map<nir_def*, bool>;

  // Bounds the searches that may branch at each step.
  static constexpr unsigned deepest = 8;

  bool is_variable(const nir_def* value) const {
    return value->parent_instr->type == nir_instr_type_phi && value->parent_instr->block == header_;
  }

  std::vector<nir_phi_instr*> variables_behind(nir_def* result) const {
    std::vector<nir_phi_instr*> variables;
    std::unordered_set<nir_def*> seen;
    for (std::vector pending{result}; !pending.empty();) {
      nir_def* value = pending.back();
      pending.pop_back();
      if (!lies_in(loop_, value->parent_instr) || !seen.insert(value).second) continue;
      if (is_variable(value)) {
        variables.push_back(nir_instr_as_phi(value->parent_instr));
      } else {
        for (nir_def* input : inputs_of(value)) pending.push_back(input);
      }
    }
    return variables;
  }

  // Whether some way through the turn, which agrees with the decisions so far, gives `old` again.
  bool may_be(nir_def* value, nir_def* old, Decisions& decisions, unsigned depth = 0) const {
    if (value == old) return true;
    if (depth == deepest || is_variable(value) || !lies_in(loop_, value->parent_instr)) {
      return false;
    }
    const auto leads_back = [&](nir_def* input) {
      return may_be(input, old, decisions, depth + 1);
    };
    if (const auto choice = choice_of(value)) {
      for (const bool side : {false, true}) {
        const auto [decision, is_new] = decisions.try_emplace(choice->condition, side);
        if (decision->second == side && leads_back(choice->options.at(side))) return true;
        if (is_new) decisions.erase(choice->condition);
      }
      return false;
    }
    const std::vector<nir_def*> inputs = inputs_of(value);
    const bool may_add_nothing =
        operation_of(value) == nir_op_iadd && std::ranges::any_of(inputs, [](nir_def* term) {
          return operation_of(term) == nir_op_b2i32 || operation_of(term) == nir_op_b2i64;
        });
    return (may_add_nothing || value->parent_instr->type == nir_instr_type_phi) &&
           std::ranges::any_of(inputs, leads_back);
  }

  bool is_invariant(nir_def* value, unsigned depth = 0) const {
    nir_instr* maker = value->parent_instr;
    if (!lies_in(loop_, maker)) return true;
    if (depth == deepest || maker->type == nir_instr_type_phi ||
        (intrinsic_of(maker) != nullptr && !nir_intrinsic_can_reorder(intrinsic_of(maker)))) {
      return false;
    }
    return std::ranges::all_of(inputs_of(value),
                               [&](nir_def* input) { return is_invariant(input, depth + 1); });
  }

  // The variable that `value` is a step, a multiple or a conversion of.
  nir_def* variable_under(nir_def* value) const {
    while (!is_variable(value)) {
      const nir_op operation = operation_of(value);
      if (operation == nir_num_opcodes || !lies_in(loop_, value->parent_instr)) return nullptr;
      if (operation != nir_op_iadd && operation != nir_op_isub && operation != nir_op_imul &&
          operation != nir_op_ishl && operation != nir_op_ishr && operation != nir_op_ushr &&
          operation != nir_op_idiv && operation != nir_op_udiv &&
          !nir_op_infos[operation].is_conversion) {
        return nullptr;
      }
      std::vector<nir_def*> inputs = inputs_of(value);
      std::erase_if(inputs, [&](nir_def* input) { return is_invariant(input); });
      if (inputs.size() != 1) return nullptr;
      value = inputs[0];
    }
    return value;
  }

  bool is_step_of(nir_def* value, nir_def* variable, unsigned depth = 0) const {
    if (value->parent_instr->type == nir_instr_type_undef) return true;
    if (const auto choice = choice_of(value)) {
      return depth < deepest && std::ranges::all_of(choice->options, [&](nir_def* option) {
               return is_step_of(option, variable, depth + 1);
             });
    }
    return value != variable && variable_under(value) == variable;
  }

  bool is_counter(nir_def* variable) const {
    nir_foreach_phi_src(next, nir_instr_as_phi(variable->parent_instr)) {
      if (next->pred->index >= header_->index && !is_step_of(next->src.ssa, variable)) return false;
    }
    return true;
  }

  // A counter that does nothing but run up to a fixed bound is the time limit of a wait.
  bool counts_up_to(nir_def* count, nir_def* bound) const {
    nir_def* variable = variable_under(count);
    return variable != nullptr && is_counter(variable) &&
           (!is_invariant(bound) || feeds_work(loop_, variable));
  }

  // Whether every turn but the first has this value from memory, unchanged.
  bool is_as_seen(nir_def* value, std::unordered_set<nir_def*>& open) const {
    nir_instr* maker = value->parent_instr;
    if (maker->type == nir_instr_type_undef || !open.insert(value).second) return true;
    if (!lies_in(loop_, maker)) return false;
    if (const nir_intrinsic_instr* access = intrinsic_of(maker)) {
      return is_load(access) || nir_intrinsic_has_atomic_op(access);
    }
    if (const auto choice = choice_of(value)) {
      return is_as_seen(choice->options[0], open) && is_as_seen(choice->options[1], open);
    }
    if (maker->type != nir_instr_type_phi) return false;
    nir_foreach_phi_src(way, nir_instr_as_phi(maker)) {
      if (way->pred->index >= header_->index && !is_as_seen(way->src.ssa, open)) return false;
    }
    return true;
  }

  // An exchange that expects just what was last seen fails only because another has succeeded.
  bool is_retried_exchange(nir_def* found, nir_def* expected, unsigned depth = 0) const {
    if (const auto choice = choice_of(found)) {
      return depth < deepest && is_retried_exchange(choice->options[0], expected, depth + 1) &&
             is_retried_exchange(choice->options[1], expected, depth + 1);
    }
    const nir_intrinsic_instr* exchange = intrinsic_of(found->parent_instr);
    std::unordered_set<nir_def*> open;
    return exchange != nullptr && is_atomic(exchange, nir_atomic_op_cmpxchg) &&
           operand_from_end(exchange, 1).ssa == expected && is_as_seen(expected, open);
  }

  bool comes_to_be(nir_def* condition, bool wanted, unsigned depth = 0) const {
    if (depth == deepest || condition->num_components != 1) return false;
    if (const nir_scalar scalar{condition, 0}; nir_scalar_is_const(scalar)) {
      return nir_scalar_as_bool(scalar) == wanted;
    }
    const auto sure = [&](nir_def* part, bool value) {
      return comes_to_be(part, value, depth + 1);
    };
    if (const auto choice = choice_of(condition)) {
      const bool if_false = sure(choice->options[0], wanted);
      const bool if_true = sure(choice->options[1], wanted);
      return if_false == if_true ? if_true : sure(choice->condition, if_true);
    }
    const std::vector<nir_def*> inputs = inputs_of(condition);
    const nir_op operation = operation_of(condition);
    switch (operation) {
      case nir_op_inot: return sure(inputs[0], !wanted);
      case nir_op_iand:
      case nir_op_ior:
        return (operation == nir_op_ior) == wanted
                   ? sure(inputs[0], wanted) || sure(inputs[1], wanted)
                   : sure(inputs[0], wanted) && sure(inputs[1], wanted);
      case nir_op_ieq:
      case nir_op_ine:
      case nir_op_feq:
      case nir_op_fneu:
        if (is_retried_exchange(inputs[0], inputs[1]) ||
            is_retried_exchange(inputs[1], inputs[0])) {
          return wanted == (operation == nir_op_ieq || operation == nir_op_feq);
        }
        [[fallthrough]];
      case nir_op_ilt:
      case nir_op_ige:
      case nir_op_ult:
      case nir_op_uge:
        return counts_up_to(inputs[0], inputs[1]) || counts_up_to(inputs[1], inputs[0]);
      default: return false;
    }
  }

  bool may_continue(nir_cf_node* node) const {
    nir_foreach_block_in_cf_node(block, node) {
      if (nir_block_ends_in_jump(block) && !nir_block_ends_in_break(block) &&
          loop_round(block) == loop_) {
        return true;
      }
    }
    return false;
  }

  bool has_sure_exit(exec_list* list) const {
    foreach_list_typed(nir_cf_node, node, node, list) {
      if (node->type != nir_cf_node_if) continue;
      nir_if* branch = nir_cf_node_as_if(node);
      const bool leaves_if_true = nir_block_ends_in_break(nir_if_last_then_block(branch));
      if ((leaves_if_true || nir_block_ends_in_break(nir_if_last_else_block(branch))) &&
          (comes_to_be(branch->condition.ssa, leaves_if_true) ||
           has_sure_exit(leaves_if_true ? &branch->else_list : &branch->then_list))) {
        return true;
      }
      if (may_continue(node)) return false;
    }
    return false;
  }

  nir_loop* loop_;
  nir_block* header_;
};

// A sum that hands out numbers for the loop to work with, as the head of a queue does.
bool takes_work(nir_loop* loop, nir_intrinsic_instr* atomic) {
  if (!is_atomic(atomic, nir_atomic_op_iadd)) return false;
  const nir_src amount = operand_from_end(atomic, 0);
  return (!nir_src_is_const(amount) || nir_src_as_uint(amount) != 0) &&
         feeds_work(loop, &atomic->def);
}

// An exchange that probes a table, and may find there just what it brings. A lock's taker does not.
bool inserts_key(nir_loop* loop, nir_intrinsic_instr* atomic) {
  if (!is_atomic(atomic, nir_atomic_op_cmpxchg)) return false;
  const nir_def* key = operand_from_end(atomic, 0).ssa;
  nir_foreach_use(use, &atomic->def) {
    nir_def* test = nir_instr_def(nir_src_parent_instr(use));
    if (test != nullptr && (operation_of(test) == nir_op_ieq || operation_of(test) == nir_op_ine) &&
        std::ranges::count(inputs_of(test), key) != 0) {
      return !Turns(loop).may_repeat(&atomic->def);
    }
  }
  return false;
}

// What a loop reads of memory that others may be changing.
struct Looks {
  std::vector<nir_def*> sure;
  // A fence makes a plain load look again, and load_shared cannot say that it is volatile. With a
  // barrier in the loop, such loads only read what the group has agreed on.
  std::vector<nir_def*> possible;
  bool in_calls = false;  // Their results come back through private memory.

  explicit Looks(nir_loop* loop) {
    nir_foreach_block_in_cf_node(block, &loop->cf_node) {
      nir_foreach_instr(instruction, block) add(loop, instruction);
    }
    in_calls |= calls_load_local_ && !has_barrier_;
    std::erase_if(possible, [&](nir_def* load) {
      return has_barrier_ || (!has_fence_ && intrinsic_of(load->parent_instr)->intrinsic !=
                                                 nir_intrinsic_load_shared);
    });
  }

 private:
  void add(nir_loop* loop, nir_instr* instruction) {
    if (instruction->type == nir_instr_type_call) {
      const nir_function* callee = nir_instr_as_call(instruction)->callee;
      in_calls |= has_access(callee, sees_other_work_items, searched_);
      calls_load_local_ |= has_access(callee, is_local_load, searched_for_local_);
    }
    nir_intrinsic_instr* access = intrinsic_of(instruction);
    if (access == nullptr) return;
    if (sees_other_work_items(access)) {
      if (!takes_work(loop, access) && !inserts_key(loop, access)) sure.push_back(&access->def);
    } else if (is_load(access)) {
      possible.push_back(&access->def);
    } else if (access->intrinsic == nir_intrinsic_barrier) {
      (nir_intrinsic_execution_scope(access) >= SCOPE_WORKGROUP ? has_barrier_ : has_fence_) = true;
    }
  }

  Functions searched_;
  Functions searched_for_local_;
  bool calls_load_local_ = false;
  bool has_fence_ = false;
  bool has_barrier_ = false;
};

}  // namespace

bool is_waiting_loop(nir_loop* loop) {
  nir_metadata_require(nir_cf_node_get_function(&loop->cf_node), nir_metadata_block_index);
  Looks looks(loop);
  const bool watches = looks.in_calls || Influence(loop, looks.sure).reaches_exit();
  if (!watches && !Influence(loop, looks.possible).reaches_exit()) return false;
  const Turns turns(loop);
  if (turns.end_unaided()) return false;
  if (watches) return true;
  // A plain load that always moves on is reading data.
  std::erase_if(looks.possible, [&](nir_def* load) { return !turns.may_repeat(load); });
  return Influence(loop, looks.possible).reaches_exit();
}

std::vector<nir_loop*> waiting_loops_of(nir_function_impl* function) {
  std::vector<nir_loop*> loops;
  nir_foreach_block(block, function) {
    nir_loop* loop = nir_block_get_following_loop(block);
    if (loop != nullptr && is_waiting_loop(loop)) loops.push_back(loop);
  }
  return loops;
}

}  // namespace trefoil
