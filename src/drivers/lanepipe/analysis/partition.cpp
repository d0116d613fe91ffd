#include "drivers/lanepipe/analysis/partition.h"

#include "drivers/lanepipe/instructions.h"

namespace trefoil::lanepipe {

Partition::Partition(nir_function_impl* function) : region_of_block_(function->num_blocks) {
  find_group_nodes(&function->body, false);
  number(&function->body);
}

void Partition::find_group_nodes(exec_list* list, bool in_group_loop) {
  foreach_list_typed(nir_cf_node, node, node, list) {
    if (node->type == nir_cf_node_block) continue;
    if (!any_instruction(node, is_group_barrier) && !(in_group_loop && jumps_out(node))) continue;
    group_nodes_.insert(node);
    if (node->type == nir_cf_node_loop) {
      find_group_nodes(&nir_cf_node_as_loop(node)->body, true);
    } else {
      find_group_nodes(&nir_cf_node_as_if(node)->then_list, in_group_loop);
      find_group_nodes(&nir_cf_node_as_if(node)->else_list, in_group_loop);
    }
  }
}

void Partition::number(exec_list* list) {
  ++count_;
  foreach_list_typed(nir_cf_node, node, node, list) {
    if (!belongs_to_group(node)) {
      nir_foreach_block_in_cf_node(block, node) region_of_block_[block->index] = count_;
      continue;
    }
    if (node->type == nir_cf_node_loop) {
      number(&nir_cf_node_as_loop(node)->body);
    } else {
      number(&nir_cf_node_as_if(node)->then_list);
      number(&nir_cf_node_as_if(node)->else_list);
    }
    ++count_;
  }
}

}  // namespace trefoil::lanepipe
