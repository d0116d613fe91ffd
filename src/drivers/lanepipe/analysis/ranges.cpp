#include "drivers/lanepipe/analysis/ranges.h"

#include <algorithm>
#include <array>

#include "drivers/lanepipe/instructions.h"

namespace trefoil::lanepipe {
namespace {

constexpr Range any_int{INT32_MIN, INT32_MAX};
constexpr int64_t longest_step = 1024;

Range product(Range one, Range other) {
  const auto [low, high] = std::minmax(
      {one.low * other.low, one.low * other.high, one.high * other.low, one.high * other.high});
  return {low, high};
}

}  // namespace

Range either(Range one, Range other) {
  return {std::min(one.low, other.low), std::max(one.high, other.high)};
}

Range range_of(nir_op operation, Range x, Range y, unsigned bits) {
  const bool shifts = y.low == y.high && y.is_natural() && y.low < 32;
  const bool natural = x.is_natural() && y.is_natural();
  switch (operation) {
    case nir_op_iadd: return {x.low + y.low, x.high + y.high};
    case nir_op_ineg: return {-x.high, -x.low};
    case nir_op_iabs: return {std::max({x.low, -x.high, int64_t{0}}), std::max(-x.low, x.high)};
    case nir_op_imul: return product(x, y);
    case nir_op_ishl:
      return shifts ? product(x, {int64_t{1} << y.low, int64_t{1} << y.low}) : Range{};
    case nir_op_ushr:
      if (shifts && !natural) return bits == 32 ? Range{0, UINT32_MAX >> y.low} : Range{};
      [[fallthrough]];
    case nir_op_ishr: return shifts ? Range{x.low >> y.low, x.high >> y.low} : Range{};
    case nir_op_umin:
    case nir_op_umax:
      if (!natural) return {};
      return range_of(operation == nir_op_umin ? nir_op_imin : nir_op_imax, x, y, bits);
    case nir_op_iand: return natural ? Range{0, std::min(x.high, y.high)} : Range{};
    case nir_op_imin: return {std::min(x.low, y.low), std::min(x.high, y.high)};
    case nir_op_imax: return {std::max(x.low, y.low), std::max(x.high, y.high)};
    case nir_op_idiv:
    case nir_op_udiv: return natural && y.low > 0 ? Range{0, x.high / y.low} : Range{};
    case nir_op_irem:
    case nir_op_umod:
      return (natural || operation == nir_op_umod) && y.low > 0 ? Range{0, y.high - 1} : Range{};
    case nir_op_u2u64: return natural ? x : Range{};
    case nir_op_i2i64:
    case nir_op_i2i32:
    case nir_op_u2u32: return x;
    default: return {};
  }
}

Ranges::Ranges(nir_function_impl* function, const Variant& variant)
    : variant_(variant), index_(function), ranges_(index_.size()) {
  for_each_instruction(&function->cf_node, [&](nir_instr* instruction) {
    nir_def* defined = nir_instr_def(instruction);
    for (unsigned component = 0; defined && component < defined->num_components; ++component) {
      const Range range = defined->bit_size < 32 ? Range{} : find({defined, component});
      const bool fits = range.low >= INT32_MIN && range.high <= INT32_MAX;
      ranges_[index_({defined, component})] = fits                      ? range
                                              : defined->bit_size == 32 ? any_int
                                                                        : Range{};
    }
  });
}

Range Ranges::find(nir_scalar value) const {
  if (nir_scalar_is_const(value)) return {nir_scalar_as_int(value), nir_scalar_as_int(value)};
  if (nir_scalar_is_intrinsic(value)) return of_id(value);
  if (nir_scalar_is_alu(value)) return of_arithmetic(value);
  nir_instr* instruction = value.def->parent_instr;
  return instruction->type == nir_instr_type_phi ? of_phi(nir_instr_as_phi(instruction)) : Range{};
}

Range Ranges::of_id(nir_scalar value) const {
  const nir_intrinsic_op load = nir_scalar_intrinsic_op(value);
  const Range any_id = variant_.small_ids ? Range{0, small_id_limit - 1} : Range{};
  if (load == nir_intrinsic_load_workgroup_id && any_id.is_known()) {
    return {0, any_id.high / std::max(variant_.block.at(value.comp), 1U)};
  }
  if (load != nir_intrinsic_load_global_invocation_id) return {};
  return variant_.walk == Walk::flat ? any_id : Range{0, variant_.extent().at(value.comp) - 1};
}

// A counter that rises in small steps stays above its start if a test bounds it, or if it promises
// not to wrap. No other such promise is believed, since hashes on `int` break it all the time.
Range Ranges::of_phi(nir_phi_instr* phi) const {
  std::optional<Range> all;
  nir_foreach_phi_src(way, phi) {
    const Range own = (*this)[source(way->src)];
    if (way->pred->index < phi->instr.block->index) all = either(all.value_or(own), own);
  }
  if (!all || phi->def.num_components != 1) return {};
  const Range start = *all;
  nir_foreach_phi_src(way, phi) {
    if (way->pred->index < phi->instr.block->index) continue;
    if (phi->def.bit_size != 32) return {};
    all = either(*all, of_next_turn(source(way->src), phi, start));
  }
  return *all;
}

Range Ranges::of_next_turn(nir_scalar next, nir_phi_instr* phi, Range start) const {
  const nir_op operation = operation_of(next);
  if (operation == nir_op_iand && invariant(operand(next, 1)).is_natural()) {
    return {0, invariant(operand(next, 1)).high};
  }
  for (unsigned side = 0; side < 2 && operation == nir_op_iadd; ++side) {
    const Range step = invariant(operand(next, 1 - side));
    if (operand(next, side).def != &phi->def || !step.is_natural() || step.high > longest_step) {
      continue;
    }
    const int64_t last = std::max(start.high, bound_on(next, phi));
    if (start.is_natural() && last < INT32_MAX / 2) return {start.low, last + step.high};
    if (nir_instr_as_alu(next.def->parent_instr)->no_signed_wrap) return {start.low, INT32_MAX};
  }
  return {};
}

// What the counter or its next value is at most, in a turn that gets to its end.
int64_t Ranges::bound_on(nir_scalar next, nir_phi_instr* phi) const {
  int64_t least = INT32_MAX;
  if (phi->instr.block->predecessors->entries != 2) return least;
  nir_loop* loop = loop_of(&phi->instr.block->cf_node);
  if (!nir_phi_get_src_from_block(phi, nir_loop_last_block(loop))) return least;
  foreach_list_typed(nir_cf_node, node, node, &loop->body) {
    if (node->type != nir_cf_node_if) continue;
    nir_if* exit = nir_cf_node_as_if(node);
    const nir_scalar test = source(exit->condition);
    const bool at_least = operation_of(test) == nir_op_ige || operation_of(test) == nir_op_uge;
    if (!at_least && operation_of(test) != nir_op_ilt && operation_of(test) != nir_op_ult) continue;
    for (unsigned side = 0; side < 2; ++side) {
      const nir_scalar counter = operand(test, side);
      const Range bound = invariant(operand(test, 1 - side));
      nir_block* above =
          at_least == (side == 0) ? nir_if_last_then_block(exit) : nir_if_last_else_block(exit);
      if ((counter.def == &phi->def || nir_scalar_equal(counter, next)) && bound.is_natural() &&
          nir_block_ends_in_break(above)) {
        least = std::min(least, bound.high);
      }
    }
  }
  return least;
}

// At a loop's phis, nothing is known yet of what is made inside it, but for constants.
Range Ranges::invariant(nir_scalar value) const {
  return nir_scalar_is_const(value) ? find(value) : (*this)[value];
}

Range Ranges::of_arithmetic(nir_scalar value) const {
  const nir_op operation = operation_of(value);
  if (nir_op_is_vec_or_mov(operation)) return (*this)[nir_scalar_chase_movs(value)];
  if (value.def->num_components != 1) return {};
  if (operation == nir_op_bcsel) {
    return either((*this)[operand(value, 1)], (*this)[operand(value, 2)]);
  }
  const nir_scalar last = operand(value, nir_op_infos[operation].num_inputs - 1);
  const Range x = (*this)[operand(value, 0)];
  const Range y = (*this)[last];
  const unsigned input_bits = operand(value, 0).def->bit_size;
  if ((operation == nir_op_u2u32 || operation == nir_op_u2u64) && input_bits < 32) {
    return {0, BITFIELD_MASK(input_bits)};
  }
  if ((operation == nir_op_iand || operation == nir_op_umin) &&
      (x.is_natural() || y.is_natural())) {
    return {0, std::min(x.is_natural() ? x.high : INT64_MAX, y.is_natural() ? y.high : INT64_MAX)};
  }
  return x.is_known() && y.is_known() ? range_of(operation, x, y, value.def->bit_size) : Range{};
}

}  // namespace trefoil::lanepipe
