#include "drivers/lanepipe/plan/arrangement.h"

#include <algorithm>

#include "drivers/lanepipe/instructions.h"
#include "drivers/lanepipe/packs/find_packs.h"
#include "drivers/lanepipe/passes/passes.h"
#include "drivers/lanepipe/target.h"
#include "nir/run_pass.h"

namespace trefoil::lanepipe {

std::optional<Arrangement> arrange(const nir_shader& specialized, const Variant& variant,
                                   const Approach& approach) {
  Shader copy(nir_shader_clone(nullptr, &specialized), ralloc_free);
  nir_shader* shader = copy.get();
  Arrangement result{std::move(copy), variant, Turns(nir_shader_get_entrypoint(shader))};
  result.variant.scalar = approach.alone;
  if (approach.separates && !RUN_PASS(separate_fields, shader, result.variant)) return std::nullopt;
  if (RUN_PASS(forget_records, shader) || approach.separates) simplify_arithmetic(shader);
  if (approach.splits && !RUN_PASS(split_accumulators, shader, result.turns)) return std::nullopt;
  if (approach.spreads && !RUN_PASS(spread_turns, shader, variant)) return std::nullopt;
  if (approach.refills) {
    if (!RUN_PASS(refill_lanes, shader, result.variant, result.turns)) return std::nullopt;
    RUN_PASS(narrow_arithmetic, shader);
    simplify_arithmetic(shader);
  } else if (!approach.alone && RUN_PASS(widen_streams, shader, variant, result.turns)) {
    simplify_arithmetic(shader);
  }
  finish_for_analysis(shader, result.variant, approach.packs);
  if (approach.packs) {
    const Gang finest = approach.alone ? Gang{} : Gang{.lanes = host_target().lanes(), .rows = 2};
    result.packs = RUN_PASS(gather_packs, shader, result.variant, finest);
    if (result.packs.empty()) return std::nullopt;
  } else if (!approach.alone) {
    result.ordered = RUN_PASS(order_for_registers, shader);
  }
  nir_foreach_function_impl(function, shader) index_function(function);
  return result;
}

}  // namespace trefoil::lanepipe
