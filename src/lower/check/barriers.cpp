// The host counts the work-items that come to a barrier. That is spared where they all take the
// same way, as they mostly do, unless the search for races must hear of each barrier.

#include <array>
#include <unordered_set>
#include <utility>

#include "lower/check/instrumenter.h"
#include "lower/nir_tools.h"

namespace trefoil::lower {
namespace {

// What may differ between the work-items of a group.
class Divergence {
 public:
  explicit Divergence(nir_function_impl* function) {
    while (std::exchange(changed_, false)) visit(&function->body, nullptr, false, false);
  }

  bool some_may_miss(const nir_instr* instruction) const {
    return parts_.contains(instruction->block);
  }

 private:
  void add(const void* part) { changed_ |= parts_.insert(part).second; }

  static bool is_common(nir_instr* instruction) {
    if (const auto access = MemoryAccess::of(instruction)) {
      return access->is_load() && (access->flags() & ACCESS_CAN_REORDER) != 0;
    }
    if (instruction->type == nir_instr_type_tex) return false;
    if (instruction->type != nir_instr_type_intrinsic || addressed_by(instruction)) return true;
    switch (nir_instr_as_intrinsic(instruction)->intrinsic) {
      case nir_intrinsic_load_ubo:
      case nir_intrinsic_load_workgroup_id:
      case nir_intrinsic_load_workgroup_size:
      case nir_intrinsic_load_subgroup_size: return true;
      default: return false;
    }
  }

  void visit(nir_block* block, const nir_loop* loop, bool parted, bool parted_in_loop) {
    if (parted) add(block);
    if (parted_in_loop && nir_block_ends_in_jump(block)) add(loop);
    const nir_cf_node* before = nir_cf_node_prev(&block->cf_node);
    const bool joins = before != nullptr && parts_.contains(before);
    const auto is_common_source = [](nir_src* source, void* self) {
      return !static_cast<Divergence*>(self)->parts_.contains(source->ssa);
    };
    nir_foreach_instr(instruction, block) {
      const nir_def* value = nir_instr_def(instruction);
      if (value == nullptr) continue;
      // What a loop leaves behind depends on the turn in which a work-item has left it.
      if ((joins && instruction->type == nir_instr_type_phi) ||
          (loop != nullptr && parts_.contains(loop) && instruction->type == nir_instr_type_phi) ||
          !is_common(instruction) || !nir_foreach_src(instruction, is_common_source, this)) {
        add(value);
      }
    }
  }

  // `parted_in_loop` says that a branch since the top of `loop` has parted them.
  void visit(exec_list* list, const nir_loop* loop, bool parted, bool parted_in_loop) {
    foreach_list_typed(nir_cf_node, node, node, list) {
      if (node->type == nir_cf_node_block) {
        visit(nir_cf_node_as_block(node), loop, parted, parted_in_loop);
      } else if (node->type == nir_cf_node_if) {
        nir_if* branch = nir_cf_node_as_if(node);
        const bool parts = parts_.contains(branch->condition.ssa);
        if (parts) add(branch);
        visit(&branch->then_list, loop, parted || parts, parted_in_loop || parts);
        visit(&branch->else_list, loop, parted || parts, parted_in_loop || parts);
      } else {
        nir_loop* inner = nir_cf_node_as_loop(node);
        visit(&inner->body, inner, parted || parts_.contains(inner), false);
      }
    }
  }

  std::unordered_set<const void*> parts_;  // Values, blocks, branches and loops.
  bool changed_ = true;
};

}  // namespace

void mark_group_function(Slice& slice, Instruction instruction) {
  const SpvOp opcode = instruction.opcode();
  // The front end makes this of sub_group_non_uniform_broadcast too.
  if (opcode == SpvOpGroupBroadcast) return;
  const bool is_copy = opcode == SpvOpGroupAsyncCopy;
  if (!is_copy && (opcode < SpvOpGroupAll || opcode > SpvOpGroupSMax)) return;
  if (!is_copy && slice.module().integer_constant(instruction[3]) != SpvScopeSubgroup) return;
  const Id scope = slice.constant(is_copy ? SpvScopeWorkgroup : SpvScopeSubgroup);
  slice.emit(SpvOpControlBarrier, std::array{scope, scope, slice.constant(0)});
}

void check_barriers(Instrumenter& code) {
  nir_builder* b = code.builder();
  std::vector<nir_intrinsic_instr*> barriers;
  // A fence and a barrier together do what a barrier with the fence's flags does.
  unsigned fenced = 0;
  for (nir_instr* instruction : instructions_of(b->impl, nir_instr_type_intrinsic)) {
    nir_intrinsic_instr* barrier = nir_instr_as_intrinsic(instruction);
    if (barrier->intrinsic != nir_intrinsic_barrier) continue;
    if (nir_intrinsic_execution_scope(barrier) >= SCOPE_SUBGROUP) {
      barriers.push_back(barrier);
    } else {
      fenced |= nir_intrinsic_memory_modes(barrier);
    }
  }
  if (barriers.empty()) return;

  const Divergence divergence(b->impl);
  for (nir_intrinsic_instr* barrier : barriers) {
    if (!code.checks().races && !divergence.some_may_miss(&barrier->instr)) continue;
    const unsigned modes = nir_intrinsic_memory_modes(barrier) | fenced;
    const auto site = [&](CheckSite::Kind kind) {
      return CheckSite{.position = position_of(&barrier->instr),
                       .kind = kind,
                       .local = (modes & nir_var_mem_shared) != 0,
                       .global = (modes & nir_var_mem_global) != 0};
    };
    // Lanes that have parted in a waiting loop meet again only at the barrier.
    b->cursor = nir_after_instr(&barrier->instr);
    if (nir_intrinsic_execution_scope(barrier) == SCOPE_SUBGROUP) {
      code.probe(site(CheckSite::Kind::sub_group_barrier), nir_load_subgroup_size(b));
    } else {
      code.probe(site(CheckSite::Kind::leave));
      b->cursor = nir_before_instr(&barrier->instr);
      code.probe(site(CheckSite::Kind::arrive));
    }
    code.run_in_groups();
  }
}

}  // namespace trefoil::lower
