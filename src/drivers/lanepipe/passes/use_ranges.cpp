// Kernels index with `int`, so each division and remainder has a case for negative numbers, which
// hides its stride. Mostly the number is an id or a counter, and is never negative.

#include <vector>

#include "drivers/lanepipe/analysis/ranges.h"
#include "drivers/lanepipe/instructions.h"
#include "drivers/lanepipe/passes/passes.h"
#include "drivers/lanepipe/passes/rewrite.h"

namespace trefoil::lanepipe {
namespace {

// Whether x < y, if that is certain either way.
std::optional<bool> is_less(Range x, Range y) {
  if (!x.is_known() || !y.is_known() || (x.high >= y.low && x.low < y.high)) return std::nullopt;
  return x.high < y.low;
}

nir_def* simpler(nir_builder* b, nir_scalar value, const Ranges& ranges) {
  const nir_op operation = operation_of(value);
  if (const Range own = ranges[value]; own.low == own.high) {
    return nir_imm_intN_t(b, own.low, value.def->bit_size);
  }
  if (nir_op_infos[operation].num_inputs != 2) return nullptr;
  const Range x = ranges[operand(value, 0)];
  const Range y = ranges[operand(value, 1)];
  const auto less = is_less(x, y);
  if (!less || (!is_signed(operation) && !(x.is_natural() && y.is_natural()))) return nullptr;
  switch (operation) {
    case nir_op_ilt:
    case nir_op_ult: return nir_imm_bool(b, *less);
    case nir_op_ige:
    case nir_op_uge: return nir_imm_bool(b, !*less);
    case nir_op_imin:
    case nir_op_umin: return value_of(b, operand(value, *less ? 0 : 1));
    case nir_op_imax:
    case nir_op_umax: return value_of(b, operand(value, *less ? 1 : 0));
    default: return nullptr;
  }
}

}  // namespace

bool use_ranges(nir_shader* shader, const Variant& variant) {
  nir_function_impl* function = nir_shader_get_entrypoint(shader);
  index_function(function);
  const Ranges ranges(function, variant);
  std::vector<std::pair<nir_def*, nir_def*>> changes;
  for_each_instruction(&function->cf_node, [&](nir_instr* instruction) {
    if (instruction->type != nir_instr_type_alu ||
        nir_op_is_vec_or_mov(nir_instr_as_alu(instruction)->op)) {
      return;
    }
    nir_builder b = nir_builder_at(nir_before_instr(instruction));
    nir_def* value = nir_instr_def(instruction);
    if (nir_def* better = simpler(&b, {value, 0}, ranges)) changes.emplace_back(value, better);
  });
  for (const auto& [value, better] : changes) nir_def_rewrite_uses(value, better);
  nir_metadata_preserve(function, nir_metadata_control_flow);
  return !changes.empty();
}

}  // namespace trefoil::lanepipe
