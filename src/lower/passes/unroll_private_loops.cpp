#include <optional>
#include <vector>

#include "compiler/nir/nir_control_flow.h"
#include "lower/passes/passes.h"
#include "nir/access.h"
#include "nir/place_objects.h"

namespace trefoil::lower {
namespace {

// Larger arrays would only be spilled, and longer code costs more to compile than it saves.
constexpr unsigned most_array_bytes = 512;
constexpr unsigned most_unrolled_instructions = 12000;
constexpr unsigned most_function_instructions = 40000;
constexpr unsigned deepest_index = 12;

// Whether `value` is arithmetic on constants and the phis of loops, and one of those is in
// `header`. Empty if it is anything else, which no unrolling makes constant.
std::optional<bool> counts_with(const nir_def* value, const nir_block* header, unsigned depth) {
  nir_instr* maker = value->parent_instr;
  if (maker->type == nir_instr_type_load_const) return false;
  if (depth == deepest_index) return std::nullopt;
  if (maker->type == nir_instr_type_phi) {
    if (maker->block == header) return true;
    if (nir_cf_node_prev(&maker->block->cf_node)) return std::nullopt;
    nir_block* before = nir_cf_node_as_block(nir_cf_node_prev(maker->block->cf_node.parent));
    return counts_with(nir_phi_get_src_from_block(nir_instr_as_phi(maker), before)->src.ssa, header,
                       depth + 1);
  }
  if (maker->type != nir_instr_type_alu) return std::nullopt;
  const auto* alu = nir_instr_as_alu(maker);
  bool counts = false;
  for (unsigned index = 0; index < nir_op_infos[alu->op].num_inputs; ++index) {
    const auto own = counts_with(alu->src[index].src.ssa, header, depth + 1);
    if (!own) return std::nullopt;
    counts |= *own;
  }
  return counts;
}

bool indexes_private_array(nir_instr* instruction, const nir_block* header) {
  const auto access = MemoryAccess::of(instruction);
  if (!access) return false;
  const ObjectPlace place = access->place();
  return place.object != nullptr && place.spaces == nir_var_function_temp &&
         size_of(place.object) <= most_array_bytes &&
         counts_with(place.offset, header, 0).value_or(false);
}

bool worth_unrolling(nir_loop* loop) {
  const nir_block* header = nir_loop_first_block(loop);
  if (!loop->info->exact_trip_count_known || loop->control == nir_loop_control_dont_unroll ||
      header->predecessors->entries != 2 || nir_block_ends_in_jump(nir_loop_last_block(loop))) {
    return false;
  }
  uint64_t size = 0;
  bool indexes = false;
  nir_foreach_block_in_cf_node(block, &loop->cf_node) {
    nir_foreach_instr(instruction, block) {
      size += instruction->type != nir_instr_type_load_const;
      indexes = indexes || indexes_private_array(instruction, header);
    }
  }
  return indexes && size * loop->info->max_trip_count <= most_unrolled_instructions;
}

// The innermost loops that are worth it. None of them contains another.
void collect(exec_list* list, std::vector<nir_loop*>& loops) {
  foreach_list_typed(nir_cf_node, node, node, list) {
    if (node->type == nir_cf_node_if) {
      collect(&nir_cf_node_as_if(node)->then_list, loops);
      collect(&nir_cf_node_as_if(node)->else_list, loops);
    } else if (node->type == nir_cf_node_loop) {
      const size_t before = loops.size();
      collect(&nir_cf_node_as_loop(node)->body, loops);
      if (loops.size() == before && worth_unrolling(nir_cf_node_as_loop(node)))
        loops.push_back(nir_cf_node_as_loop(node));
    }
  }
}

// Leaves a loop of a single turn that holds every copy with its exits. Constant folding then
// settles those, and the loop goes away.
void unroll(nir_loop* loop, unsigned turns) {
  nir_convert_loop_to_lcssa(loop);
  nir_lower_phis_to_regs_block(nir_loop_first_block(loop));
  nir_lower_phis_to_regs_block(nir_cf_node_as_block(nir_cf_node_next(&loop->cf_node)));
  nir_cf_list body;
  nir_cf_list_extract(&body, &loop->body);
  // The turn that leaves is not counted.
  for (unsigned turn = 0; turn <= turns; ++turn) {
    nir_cf_list_clone_and_reinsert(&body, &loop->cf_node, nir_after_cf_list(&loop->body), nullptr);
  }
  nir_cf_delete(&body);
  nir_builder builder = nir_builder_at(nir_after_cf_list(&loop->body));
  nir_jump(&builder, nir_jump_break);
}

}  // namespace

bool unroll_private_loops(nir_shader* shader) {
  bool progress = false;
  nir_foreach_function_impl(function, shader) {
    if (exec_list_is_empty(&function->locals) ||
        nir_index_instrs(function) > most_function_instructions)
      continue;
    nir_metadata_require(function, nir_metadata_loop_analysis, nir_variable_mode(0), int{false});
    std::vector<nir_loop*> loops;
    collect(&function->body, loops);
    if (loops.empty()) continue;
    nir_rematerialize_derefs_in_use_blocks_impl(function);
    for (nir_loop* loop : loops) unroll(loop, loop->info->max_trip_count);
    nir_metadata_preserve(function, nir_metadata_none);
    nir_lower_reg_intrinsics_to_ssa_impl(function);
    progress = true;
  }
  return progress;
}

}  // namespace trefoil::lower
