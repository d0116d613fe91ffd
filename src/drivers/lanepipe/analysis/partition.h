#pragma once

#include <set>
#include <vector>

#include "nir.h"

namespace trefoil::lanepipe {

// Splits a kernel at its barriers. Control flow that holds a barrier, or that jumps in a loop which
// does, belongs to the work-group and runs once. Each stretch between is a region, which runs as a
// loop over the group's gangs. A function with no barrier is a single region.
class Partition {
 public:
  explicit Partition(nir_function_impl* function);

  bool belongs_to_group(const nir_cf_node* node) const { return group_nodes_.contains(node); }
  // Regions count from one.
  unsigned of(const nir_block* block) const { return region_of_block_[block->index]; }
  unsigned of(nir_scalar value) const { return of(value.def->parent_instr->block); }
  unsigned count() const { return count_; }

 private:
  void find_group_nodes(exec_list* list, bool in_group_loop);
  void number(exec_list* list);

  std::set<const nir_cf_node*> group_nodes_;
  std::vector<unsigned> region_of_block_;
  unsigned count_ = 0;
};

}  // namespace trefoil::lanepipe
