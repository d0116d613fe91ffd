#include "drivers/lanepipe/analysis/independent_turns.h"

#include <algorithm>

#include "drivers/lanepipe/analysis/objects.h"
#include "drivers/lanepipe/analysis/streams.h"
#include "drivers/lanepipe/target.h"

namespace trefoil::lanepipe {
namespace {

using Role = IndependentTurns::Role;

// Each is compared with every other.
constexpr size_t most_accesses = 64;
constexpr int64_t largest_offset = 1 << 24;

bool is_inside(const nir_def* value, nir_loop* loop) {
  return value->parent_instr->block->index >= nir_loop_first_block(loop)->index;
}

// In the first turn, if that is a small constant.
std::optional<int64_t> first_value(nir_scalar value, nir_loop* loop, unsigned depth = 0) {
  constexpr unsigned deepest = 6;
  nir_instr* maker = value.def->parent_instr;
  std::optional<int64_t> result;
  if (nir_scalar_is_const(value)) {
    result = nir_scalar_as_int(value);
  } else if (depth == deepest) {
    return std::nullopt;
  } else if (maker->type == nir_instr_type_phi && maker->block == nir_loop_first_block(loop)) {
    nir_block* before = nir_cf_node_as_block(nir_cf_node_prev(&loop->cf_node));
    return first_value(source(nir_phi_get_src_from_block(nir_instr_as_phi(maker), before)->src),
                       loop, depth + 1);
  } else if (const nir_op operation = operation_of(value);
             operation == nir_op_iadd || operation == nir_op_imul || operation == nir_op_ishl) {
    const auto x = first_value(operand(value, 0), loop, depth + 1);
    const auto y = first_value(operand(value, 1), loop, depth + 1);
    if (!x || !y) return std::nullopt;
    result = operation == nir_op_iadd
                 ? *x + *y
                 : *x * (operation == nir_op_imul ? *y : int64_t{1} << (*y & 31));
  }
  return result && -largest_offset < *result && *result < largest_offset ? result : std::nullopt;
}

class Overlaps {
 public:
  Overlaps(const IndependentTurns& turns, const Variant& variant)
      : tests_first_(turns.tests_first), loop_(turns.loop), variant_(variant) {}

  // Whether one turn's `store` may touch what another turn's `other` does.
  bool between_turns(const AccessInfo& store, const AccessInfo& other) const {
    if (!may_overlap(store, other, variant_)) return false;
    const Displaced one = displaced(store);
    const Displaced two = displaced(other);
    if (nir_scalar_equal(one.base, two.base)) {
      const int64_t span = std::max(one.offset + store.bytes(), two.offset + other.bytes()) -
                           std::min(one.offset, two.offset);
      const auto step = step_in_bytes(store);
      if (!step || !step_in_bytes(other)) return true;
      // Only the turns of one vector lose their order.
      const int64_t gap = span - store.bytes() - other.bytes();
      const bool is_far =
          gap >= std::abs(*step) * (host_target().lanes() - 1) && gap < largest_offset;
      return span > std::abs(*step) && !is_far;
    }
    const auto first = reach(store);
    const auto second = reach(other);
    return !first || !second || (first->first < second->second && second->first < first->second);
  }

 private:
  std::optional<int64_t> step_in_bytes(const AccessInfo& access) const {
    const Step step = step_of(access, loop_, variant_);
    if (!step || std::abs(int64_t{int32_t(*step)}) >= largest_offset) return std::nullopt;
    return int32_t(*step);
  }

  // The bytes of shared memory that all turns together touch.
  std::optional<std::pair<int64_t, int64_t>> reach(const AccessInfo& access) const {
    const auto first = first_value(access.address, loop_);
    const auto step = step_in_bytes(access);
    if (access.space != Space::shared || !first || !step || *step < 0 ||
        !loop_->info->exact_trip_count_known) {
      return std::nullopt;
    }
    // NIR does not count the turn that leaves, in which only what comes before the exit runs.
    const int64_t later_turns = int64_t{loop_->info->max_trip_count} - tests_first_;
    const int64_t start = *first + access.base;
    return std::pair{start, start + *step * later_turns + access.bytes()};
  }

  bool tests_first_;
  nir_loop* loop_;
  const Variant& variant_;
};

class Examiner {
 public:
  Examiner(nir_loop* loop, const Variant& variant)
      : header_(nir_loop_first_block(loop)), variant_(variant), found_{.loop = loop} {}

  std::optional<IndependentTurns> run() {
    nir_loop* loop = found_.loop;
    if (header_->predecessors->entries != 2 || !find_exit() || !find_counter()) return std::nullopt;
    if (any_instruction(&loop->cf_node, [this](nir_instr* each) { return !classify(each); }) ||
        role_of(found_.exit->condition.ssa) != Role::counting) {
      return std::nullopt;
    }
    const Overlaps overlaps(found_, variant_);
    for (const AccessInfo& store : accesses_) {
      const auto meets = [&](const AccessInfo& other) {
        return overlaps.between_turns(store, other);
      };
      if (store.kind == AccessInfo::Kind::store && std::ranges::any_of(accesses_, meets)) {
        return std::nullopt;
      }
    }
    return found_;
  }

 private:
  // One bare `if (…) break`, with nothing but arithmetic on one side of it.
  bool find_exit() {
    nir_foreach_block_in_cf_node(block, &found_.loop->cf_node) {
      if (nir_block_get_following_loop(block)) return false;
      if (!nir_block_ends_in_jump(block)) continue;
      nir_cf_node* branch = block->cf_node.parent;
      if (found_.exit || !nir_block_ends_in_break(block) ||
          branch->parent != &found_.loop->cf_node || branch->type != nir_cf_node_if ||
          !exec_list_is_singular(&block->instr_list)) {
        return false;
      }
      found_.exit = nir_cf_node_as_if(branch);
      if (nir_if_first_then_block(found_.exit) != block ||
          !nir_cf_list_is_empty_block(&found_.exit->else_list)) {
        return false;
      }
    }
    if (!found_.exit) return false;
    const auto accesses = [](nir_block* block) {
      return any_instruction(&block->cf_node,
                             [](nir_instr* each) { return access_of(each).has_value(); });
    };
    nir_block* last = nir_loop_last_block(found_.loop);
    found_.tests_first = nir_block_get_following_if(header_) == found_.exit && !accesses(header_);
    return found_.tests_first ||
           (nir_cf_node_next(&found_.exit->cf_node) == &last->cf_node && !accesses(last));
  }

  bool find_counter() {
    const nir_scalar test = source(found_.exit->condition);
    if (operation_of(test) != nir_op_ige && operation_of(test) != nir_op_uge) return false;
    found_.is_signed = operation_of(test) == nir_op_ige;
    found_.counter = operand(test, 0);
    found_.bound = operand(test, 1);
    bool counts = false;
    nir_foreach_phi(phi, header_) {
      const auto lead = lead_over(found_.counter, {&phi->def, 0});
      counts |= lead && step_of({&phi->def, 0}, found_.loop) == 1U;
    }
    return counts && !is_inside(found_.bound.def, found_.loop);
  }

  Role role_of(const nir_def* value) const { return found_.roles.lookup(value->parent_instr); }

  Role of_phi(nir_phi_instr* phi) const {
    if (phi->instr.block == header_) {
      const bool counts = phi->def.bit_size >= 32 && step_of({&phi->def, 0}, found_.loop);
      return counts || shifts_out_a_bit(phi, found_.loop) ? Role::counting : Role::serial;
    }
    Role role = Role::parallel;
    nir_foreach_phi_src(way, phi) role = std::max(role, role_of(way->src.ssa));
    return role;
  }

  bool classify(nir_instr* instruction) {
    Role role = Role::counting;
    const auto access = access_of(instruction);
    if (instruction->type == nir_instr_type_phi) {
      role = of_phi(nir_instr_as_phi(instruction));
    } else if (instruction->type == nir_instr_type_alu) {
      const nir_alu_instr* alu = nir_instr_as_alu(instruction);
      for (unsigned index = 0; index < nir_op_infos[alu->op].num_inputs; ++index) {
        role = std::max(role, role_of(alu->src[index].src.ssa));
      }
      if (!is_cheap(alu->op)) role = std::max(role, Role::parallel);
    } else if (access) {
      role = Role::parallel;
      for_each_operand(instruction,
                       [&](nir_scalar used) { role = std::max(role, role_of(used.def)); });
      if (access->space == Space::scratch || access->kind == AccessInfo::Kind::atomic ||
          access->coherent || role == Role::serial || accesses_.size() == most_accesses) {
        return false;
      }
      accesses_.push_back(*access);
    } else if (instruction->type == nir_instr_type_intrinsic ||
               instruction->type == nir_instr_type_call) {
      return false;
    }
    found_.roles[instruction] = role;
    found_.parallel_work += role == Role::parallel;
    return is_well_placed(instruction, role);
  }

  // The branches go with the parallel part, and that runs only for turns that pass the test.
  bool is_well_placed(const nir_instr* instruction, Role role) const {
    const nir_cf_node* node = &instruction->block->cf_node;
    const bool merges = instruction->type == nir_instr_type_phi && instruction->block != header_;
    if (role == Role::serial) return node->parent == &found_.loop->cf_node && !merges;
    if (merges) node = nir_cf_node_prev(const_cast<nir_cf_node*>(node));
    for (; node != &found_.loop->cf_node; node = node->parent) {
      if (node->type == nir_cf_node_if &&
          role_of(nir_cf_node_as_if(node)->condition.ssa) == Role::serial)
        return false;
    }
    return role == Role::counting || !found_.tests_first || instruction->block != header_;
  }

  nir_block* header_;
  const Variant& variant_;
  IndependentTurns found_;
  std::vector<AccessInfo> accesses_;
};

}  // namespace

bool shifts_out_a_bit(nir_phi_instr* phi, nir_loop* loop) {
  const nir_scalar next = source(nir_phi_get_src_from_block(phi, nir_loop_last_block(loop))->src);
  return operation_of(next) == nir_op_ushr && phi->def.bit_size >= 32 &&
         operand(next, 0).def == &phi->def && nir_scalar_is_const(operand(next, 1)) &&
         nir_scalar_as_uint(operand(next, 1)) == 1;
}

std::optional<IndependentTurns> independent_turns_of(nir_loop* loop, const Variant& variant) {
  return Examiner(loop, variant).run();
}

}  // namespace trefoil::lanepipe
