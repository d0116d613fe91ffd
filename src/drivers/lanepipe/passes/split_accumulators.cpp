// A tile of accumulators that does not fit the registers costs a load and a store for each
// multiplication. It is cheaper to run the loop once for each few of them, and load the factors
// again.

#include <algorithm>
#include <vector>

#include "compiler/nir/nir_builder.h"
#include "compiler/nir/nir_control_flow.h"
#include "drivers/lanepipe/analysis/turns.h"
#include "drivers/lanepipe/instructions.h"
#include "drivers/lanepipe/passes/loops.h"
#include "drivers/lanepipe/passes/passes.h"
#include "drivers/lanepipe/target.h"
#include "llvm/ADT/DenseSet.h"

namespace trefoil::lanepipe {
namespace {

constexpr size_t most_accumulator_copies = 16;

// Running it twice must give the same.
bool only_computes(nir_loop* loop) {
  return !any_instruction(&loop->cf_node, [&](nir_instr* instruction) {
    const auto access = access_of(instruction);
    if (access) return access->kind != AccessInfo::Kind::load || access->coherent;
    if (instruction->type == nir_instr_type_intrinsic) {
      return !nir_intrinsic_can_reorder(nir_instr_as_intrinsic(instruction));
    }
    return instruction->type == nir_instr_type_call ||
           loop_of(&instruction->block->cf_node) != loop;
  });
}

// The phis at the top of the loop that a value depends on, in this turn or through earlier ones.
size_t count_phis_behind(nir_def* value, const nir_block* header) {
  llvm::DenseSet<nir_def*> seen;
  std::vector<nir_def*> pending{value};
  size_t count = 0;
  while (!pending.empty()) {
    value = pending.back();
    pending.pop_back();
    nir_instr* maker = value->parent_instr;
    if (maker->block->index < header->index || !seen.insert(value).second) continue;
    count += maker->type == nir_instr_type_phi && maker->block == header;
    const auto note = [](nir_src* used, void* found) {
      static_cast<std::vector<nir_def*>*>(found)->push_back(used->ssa);
      return true;
    };
    nir_foreach_src(maker, note, &pending);
  }
  return count;
}

// The results of the loop that need little of what it carries from turn to turn.
std::vector<nir_phi_instr*> accumulators_of(nir_loop* loop) {
  constexpr size_t itself_and_counters = 5;
  std::vector<nir_phi_instr*> results;
  nir_foreach_phi(phi, nir_cf_node_as_block(nir_cf_node_next(&loop->cf_node))) {
    if (count_phis_behind(&phi->def, nir_loop_first_block(loop)) <= itself_and_counters) {
      results.push_back(phi);
    }
  }
  // Neighbours in the code share most factors.
  std::ranges::stable_sort(results, {}, [](nir_phi_instr* phi) {
    const nir_src& first = exec_node_data(nir_phi_src, exec_list_get_head(&phi->srcs), node)->src;
    return first.ssa->parent_instr->index;
  });
  return results;
}

// Each copy gives `each` of the results. What it computes besides is dead.
void split_results(nir_loop* loop, const std::vector<nir_phi_instr*>& results, size_t each,
                   Turns& turns) {
  const double count = turns[loop];
  nir_builder builder = nir_builder_at(nir_before_cf_node(&loop->cf_node));
  nir_builder* b = &builder;
  std::vector<nir_def*> values;
  for (nir_phi_instr* phi : results) values.push_back(demote(phi).value);
  nir_block* after = nir_cf_node_as_block(nir_cf_node_next(&loop->cf_node));
  nir_foreach_phi_safe(phi, after) demote(phi);
  std::vector<Demoted> carried;
  nir_foreach_phi_safe(phi, nir_loop_first_block(loop)) carried.push_back(demote(phi));
  const auto start = [&](nir_loop* own) {
    b->cursor = nir_before_cf_node(&own->cf_node);
    for (const Demoted& phi : carried) nir_store_reg(b, phi.initial, phi.place);
  };

  nir_cf_list body;
  nir_cf_list_extract(&body, &loop->body);
  for (size_t first = 0; first + each < values.size(); first += each) {
    b->cursor = nir_before_cf_node(&loop->cf_node);
    nir_loop* copy = nir_push_loop(b);
    nir_cf_list_clone_and_reinsert(&body, &copy->cf_node, b->cursor, nullptr);
    start(copy);
    turns.set(copy, count);
    for (size_t index = first; index < first + each; ++index) {
      nir_instr_move(nir_before_cf_node(&loop->cf_node), values[index]->parent_instr);
    }
  }
  nir_cf_reinsert(&body, nir_before_cf_list(&loop->body));
  start(loop);
}

}  // namespace

bool split_accumulators(nir_shader* shader, Turns& turns) {
  nir_function_impl* function = nir_shader_get_entrypoint(shader);
  const size_t registers = host_target().vector_registers;
  nir_convert_to_lcssa(shader, true, true);
  index_function(function);
  std::vector<std::pair<nir_loop*, std::vector<nir_phi_instr*>>> loops;
  nir_foreach_block(block, function) {
    nir_loop* loop = nir_block_get_following_loop(block);
    if (!loop || !only_computes(loop)) continue;
    auto results = accumulators_of(loop);
    if (results.size() > registers * 3 / 4 &&
        results.size() <= most_accumulator_copies * registers / 2) {
      loops.emplace_back(loop, std::move(results));
    }
  }
  if (loops.empty()) return false;
  for (const auto& [loop, results] : loops) split_results(loop, results, registers / 2, turns);
  nir_metadata_preserve(function, nir_metadata_none);
  nir_lower_reg_intrinsics_to_ssa_impl(function);
  nir_opt_dce(shader);
  return true;
}

}  // namespace trefoil::lanepipe
