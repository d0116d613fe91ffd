#include "drivers/lanepipe/analysis/contention.h"

#include <algorithm>

#include "drivers/lanepipe/analysis/streams.h"
#include "nir/waiting_loops.h"

namespace trefoil::lanepipe {

bool is_retried(const nir_instr* instruction, const Variant& variant) {
  const auto access = access_of(instruction);
  nir_loop* loop = loop_of(&instruction->block->cf_node);
  if (!loop || !access || access->kind != AccessInfo::Kind::atomic) return false;
  const nir_atomic_op operation = nir_intrinsic_atomic_op(nir_instr_as_intrinsic(instruction));
  return (operation == nir_atomic_op_cmpxchg || operation == nir_atomic_op_xchg) &&
         step_of(*access, loop, variant) == 0U;
}

bool lanes_queue_up(nir_function_impl* function, const Shapes& shapes, const Variant& variant) {
  // Between barriers, one work-item mostly polls for its group while the others have work to do.
  const bool only_locks = any_instruction(&function->cf_node, is_group_barrier);
  return std::ranges::any_of(waiting_loops_of(function), [&](nir_loop* loop) {
    return (shapes.exits(loop).breaks & by_lane) != 0 &&
           any_instruction(&loop->cf_node, [&](nir_instr* instruction) {
             if (only_locks) return is_retried(instruction, variant);
             const auto access = access_of(instruction);
             return access && (access->kind == AccessInfo::Kind::atomic || access->coherent) &&
                    step_of(*access, loop, variant) == 0U;
           });
  });
}

}  // namespace trefoil::lanepipe
