#pragma once

#include <set>
#include <vector>

#include "drivers/lanepipe/analysis/shapes.h"

namespace trefoil::lanepipe {

// Splits a kernel at its barriers. Control flow that holds a barrier, or that jumps in a loop which
// does, belongs to the work-group and runs once. Each stretch between is a region, which runs as a
// loop over the group's gangs. A function with no barrier is a single region.
class Regions {
 public:
  Regions(nir_function_impl* function, const Shapes& shapes);

  bool belongs_to_group(const nir_cf_node* node) const { return group_nodes_.contains(node); }
  unsigned of(const nir_block* block) const { return region_of_block_[block->index]; }
  unsigned of(nir_scalar value) const { return of(value.def->parent_instr->block); }
  // Whether the region does anything that one pass for the whole group would not do.
  bool needs_gangs(unsigned region) const { return busy_regions_.contains(region); }

  // Cheaper to compute again, in each region that needs it, than to keep.
  bool recomputed(nir_scalar value) const { return recompute_cost(value) <= cheap; }
  // Has to be kept for a later region.
  bool carried(nir_scalar value) const { return carried_[shapes_.index()(value)]; }
  // The loop's phi whose storage this value can take over, which saves a copy for each turn.
  nir_def* heir_of(nir_scalar value) const;

 private:
  static constexpr uint8_t cheap = 12;

  void find_group_nodes(exec_list* list, bool in_group_loop);
  void number(exec_list* list);
  void find_costs(nir_function_impl* function);
  void find_uses(nir_block* block);
  void use(nir_scalar value, unsigned region);
  uint8_t recompute_cost(nir_scalar value) const { return costs_[shapes_.index()(value)]; }

  const Shapes& shapes_;
  std::set<const nir_cf_node*> group_nodes_;
  std::vector<unsigned> region_of_block_;
  unsigned count_ = 0;
  std::set<unsigned> busy_regions_;
  std::vector<uint8_t> costs_;
  std::vector<bool> carried_;
  std::vector<unsigned> last_use_;
};

// Values that are the same wherever they are asked for: constants, arguments, sizes and the
// position.
bool is_ambient(nir_scalar value);

}  // namespace trefoil::lanepipe
