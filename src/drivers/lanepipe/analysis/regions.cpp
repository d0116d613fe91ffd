#include "drivers/lanepipe/analysis/regions.h"

#include <algorithm>

#include "drivers/lanepipe/instructions.h"

namespace trefoil::lanepipe {
namespace {

constexpr unsigned no_region = UINT32_MAX;

}  // namespace

bool is_ambient(nir_scalar value) {
  if (nir_scalar_is_const(value) || nir_scalar_is_undef(value)) return true;
  if (!nir_scalar_is_intrinsic(value)) return false;
  switch (nir_scalar_intrinsic_op(value)) {
    case nir_intrinsic_load_ubo:
      return nir_scalar_is_const(access_of(value.def->parent_instr)->address);
    case nir_intrinsic_load_param:
    case nir_intrinsic_load_global_invocation_id:
    case nir_intrinsic_load_workgroup_id:
    case nir_intrinsic_load_workgroup_size:
    case nir_intrinsic_load_num_workgroups: return true;
    default: return false;
  }
}

Regions::Regions(nir_function_impl* function, const Shapes& shapes, const Layouts& layouts)
    : Partition(function),
      shapes_(shapes),
      layouts_(layouts),
      costs_(shapes.index().size(), UINT8_MAX),
      carried_(shapes.index().size()),
      last_use_(shapes.index().size()) {
  find_costs(function);
  nir_foreach_block(block, function) find_uses(block);
}

void Regions::find_costs(nir_function_impl* function) {
  for_each_instruction(&function->cf_node, [&](nir_instr* instruction) {
    nir_def* defined = nir_instr_def(instruction);
    for (unsigned component = 0; defined && component < defined->num_components; ++component) {
      const nir_scalar value{defined, component};
      unsigned cost = is_ambient(value) ? 0 : UINT8_MAX;
      // What is the same for the whole group stays in a register for nothing.
      if (nir_scalar_is_alu(value) && shapes_[value].varies != 0 && is_cheap(operation_of(value)) &&
          !layouts_.pack_of(value)) {
        cost = shapes_[value].regular ? 1 : 4;
        for_each_operand(instruction, [&](nir_scalar used) {
          if (shapes_[used].varies != 0) cost += recompute_cost(used);
        });
      }
      costs_[shapes_.index()(value)] = std::min<unsigned>(cost, UINT8_MAX);
    }
  });
}

void Regions::find_uses(nir_block* block) {
  const unsigned region = of(block);
  const nir_cf_node* next = nir_cf_node_next(&block->cf_node);
  if (next && !belongs_to_group(next)) busy_regions_.insert(region);
  nir_foreach_instr(instruction, block) {
    if (instruction->type == nir_instr_type_phi || instruction->type == nir_instr_type_jump)
      continue;
    for_each_operand(instruction, [&](nir_scalar used) { use(used, region); });
    nir_def* defined = nir_instr_def(instruction);
    const auto access = access_of(instruction);
    const bool once = defined ? recomputed({defined, 0}) || shapes_[{defined, 0}].varies == 0
                              : !access && instruction->type == nir_instr_type_intrinsic;
    if (!once) busy_regions_.insert(region);
  }
  if (const nir_if* branch = nir_block_get_following_if(block)) {
    // The group asks each gang in a loop of its own.
    use(source(branch->condition), belongs_to_group(&branch->cf_node) ? no_region : region);
  } else if (block->successors[0] && nir_block_is_reachable(block)) {
    nir_foreach_phi(phi, block->successors[0]) {
      const nir_scalar value = source(nir_phi_get_src_from_block(phi, block)->src);
      use(value, region);
      if (shapes_[{&phi->def, 0}].varies != 0 && coalesced_phi(value) != &phi->def) {
        busy_regions_.insert(region);
      }
    }
  }
}

void Regions::use(nir_scalar value, unsigned region) {
  const size_t index = shapes_.index()(value);
  last_use_[index] = std::max(last_use_[index], region);
  if (of(value) == region || is_ambient(value)) return;
  if (!recomputed(value)) {
    carried_[index] = true;
    return;
  }
  for_each_operand(value.def->parent_instr, [&](nir_scalar used) { use(used, region); });
}

// A pack moves as a whole, or not at all.
nir_def* Regions::coalesced_phi(nir_scalar value) const {
  nir_def* phi = phi_to_take_over(value);
  if (!phi) return nullptr;
  const auto takes_over = [&](nir_scalar member, nir_scalar target) {
    return phi_to_take_over(member) == target.def;
  };
  return std::ranges::equal(layouts_.members(value), layouts_.members({phi, 0}), takes_over)
             ? phi
             : nullptr;
}

nir_def* Regions::phi_to_take_over(nir_scalar value) const {
  // The value must be made on every turn of a loop of the group, and be stored at all. A `continue`
  // that only some take would bring the phi another value while this one is still wanted.
  const nir_block* block = value.def->parent_instr->block;
  nir_loop* loop = loop_of(&block->cf_node);
  if (!loop || block->cf_node.parent != &loop->cf_node || !belongs_to_group(&loop->cf_node) ||
      recomputed(value) || shapes_.exits(loop).continues != 0) {
    return nullptr;
  }
  // Within the last region the copy is the only store anyway.
  nir_block* last = nir_loop_last_block(loop);
  if (!falls_through(last) || of(last) == of(block)) return nullptr;
  // A phi whose own storage is a variable of the group cannot move into another's.
  const nir_cf_node* before = nir_cf_node_prev(const_cast<nir_cf_node*>(&block->cf_node));
  if (value.def->parent_instr->type == nir_instr_type_phi &&
      (!before || belongs_to_group(before))) {
    return nullptr;
  }
  // The phi must get this value by its one back edge, be laid out alike, and be dead by then.
  nir_foreach_phi(phi, nir_loop_first_block(loop)) {
    const nir_scalar own{&phi->def, 0};
    if (nir_scalar_equal(source(nir_phi_get_src_from_block(phi, last)->src), value) &&
        !shapes_[own].regular && !shapes_[value].regular &&
        shapes_[own].varies == shapes_[value].varies &&
        nir_loop_first_block(loop)->predecessors->entries == 2 &&
        last_use_[shapes_.index()(own)] <= of(block)) {
      return &phi->def;
    }
  }
  return nullptr;
}

}  // namespace trefoil::lanepipe
