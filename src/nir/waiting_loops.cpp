#include "nir/waiting_loops.h"

#include <unordered_set>
#include <vector>

namespace trefoil {
namespace {

bool sees_other_work_items(const nir_intrinsic_instr* access) {
  return access->intrinsic == nir_intrinsic_deref_atomic ||
         access->intrinsic == nir_intrinsic_deref_atomic_swap ||
         (access->intrinsic == nir_intrinsic_load_deref &&
          (nir_intrinsic_access(access) & (ACCESS_VOLATILE | ACCESS_COHERENT)) != 0);
}

bool tests_equality(const nir_instr* instruction) {
  if (instruction->type != nir_instr_type_alu) return false;
  const nir_op operation = nir_instr_as_alu(instruction)->op;
  return operation == nir_op_ieq || operation == nir_op_ine;
}

// All that the given values decide within a loop.
class Influence {
 public:
  Influence(nir_loop* loop, std::vector<nir_def*> values)
      : loop_(loop), pending_(std::move(values)) {}

  bool contains(nir_def* value) const { return seen_.contains(value); }
  void leave_out(nir_def* value) { seen_.insert(value); }

  // Private memory is not followed, so what is stored there may decide anything.
  bool reaches_exit() {
    bool found = false;
    while (!pending_.empty()) {
      nir_def* value = pending_.back();
      pending_.pop_back();
      if (!is_inside(value->parent_instr->block) || !seen_.insert(value).second) continue;
      nir_foreach_use_including_if(use, value) {
        found |=
            nir_src_is_if(use) ? follow(nir_src_parent_if(use)) : follow(nir_src_parent_instr(use));
      }
    }
    return found;
  }

 private:
  bool is_inside(const nir_block* block) const {
    return block->index >= nir_loop_first_block(loop_)->index &&
           block->index <= nir_loop_last_block(loop_)->index;
  }

  bool follow(nir_instr* user) {
    if (nir_def* result = nir_instr_def(user)) pending_.push_back(result);
    if (user->type != nir_instr_type_intrinsic || !is_inside(user->block)) return false;
    const nir_intrinsic_instr* store = nir_instr_as_intrinsic(user);
    return store->intrinsic == nir_intrinsic_store_deref &&
           nir_deref_mode_may_be(nir_src_as_deref(store->src[0]), nir_var_function_temp);
  }

  bool follow(nir_if* branch) {
    if (!is_inside(nir_if_first_then_block(branch))) return false;
    nir_foreach_phi(phi, nir_cf_node_cf_tree_next(&branch->cf_node)) pending_.push_back(&phi->def);
    nir_foreach_block_in_cf_node(block, &branch->cf_node) {
      if (nir_block_ends_in_jump(block)) return true;
    }
    return false;
  }

  nir_loop* loop_;
  std::vector<nir_def*> pending_;
  std::unordered_set<nir_def*> seen_;
};

}  // namespace

bool is_waiting_loop(nir_loop* loop) {
  nir_metadata_require(nir_cf_node_get_function(&loop->cf_node), nir_metadata_block_index);
  std::vector<nir_def*> observed;
  nir_intrinsic_instr* exchange = nullptr;
  nir_foreach_block_in_cf_node(block, &loop->cf_node) {
    nir_foreach_instr(instruction, block) {
      if (instruction->type != nir_instr_type_intrinsic) continue;
      nir_intrinsic_instr* access = nir_instr_as_intrinsic(instruction);
      if (sees_other_work_items(access)) observed.push_back(&access->def);
      if (access->intrinsic == nir_intrinsic_deref_atomic_swap) exchange = access;
    }
  }
  Influence whole(loop, observed);
  if (!whole.reaches_exit()) return false;
  if (exchange == nullptr || !whole.contains(exchange->src[1].ssa)) return true;

  // An exchange that expects what was last seen fails only because another has succeeded, so
  // trying it again is not waiting.
  Influence rest(loop, observed);
  nir_foreach_use(use, &exchange->def) {
    nir_instr* user = nir_src_parent_instr(use);
    if (tests_equality(user)) rest.leave_out(nir_instr_def(user));
  }
  return rest.reaches_exit();
}

}  // namespace trefoil
