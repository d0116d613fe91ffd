#include "drivers/lanepipe/analysis/short_ranges.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "drivers/lanepipe/instructions.h"

namespace trefoil::lanepipe {
namespace {

// Nested loops multiply the work. Past this many instructions nothing is claimed.
constexpr int64_t most_visits = 200'000;
// A sum of bytes outgrows a short within so many.
constexpr unsigned most_followed_turns = 256;
// Time for a minimum or a selection to reach all that it can be.
constexpr unsigned turns_to_settle = 2;

Range if_short(Range range) {
  return fits_short(range) || fits_unsigned_short(range) ? range : Range{};
}

// Counters are not among them. To follow one would take all the turns of its loop.
std::vector<bool> values_from_bytes(nir_function_impl* function) {
  std::vector<bool> found(function->ssa_alloc);
  std::vector<nir_def*> pending;
  for_each_instruction(&function->cf_node, [&](nir_instr* instruction) {
    nir_def* value = nir_instr_def(instruction);
    if (value && is_promoted({value, 0})) pending.push_back(value);
  });
  while (!pending.empty()) {
    nir_def* value = pending.back();
    pending.pop_back();
    if (found[value->index]) continue;
    found[value->index] = true;
    nir_foreach_use(use, value) {
      nir_instr* user = nir_src_parent_instr(use);
      if (user->type == nir_instr_type_alu || user->type == nir_instr_type_phi) {
        pending.push_back(nir_instr_def(user));
      }
    }
  }
  return found;
}

}  // namespace

bool fits_short(Range range) { return range.low >= INT16_MIN && range.high <= INT16_MAX; }
bool fits_unsigned_short(Range range) { return range.low >= 0 && range.high <= UINT16_MAX; }

bool is_promoted(nir_scalar value) {
  const nir_op operation = operation_of(value);
  return (operation == nir_op_u2u32 || operation == nir_op_i2i32) &&
         operand(value, 0).def->bit_size < 32;
}

ShortRanges::ShortRanges(nir_function_impl* function)
    : ranges_(function->ssa_alloc), from_bytes_(values_from_bytes(function)), budget_(most_visits) {
  nir_metadata_require(function, nir_metadata_loop_analysis, nir_variable_mode(0), int{false});
  visit(&function->body);
  if (budget_ < 0) std::ranges::fill(ranges_, Range{});
}

Range ShortRanges::operator[](nir_scalar value) const {
  if (value.def->bit_size != 32) return {};
  if (!nir_scalar_is_const(value)) return ranges_[value.def->index];
  return if_short({nir_scalar_as_int(value), nir_scalar_as_int(value)});
}

void ShortRanges::visit(exec_list* list) {
  foreach_list_typed(nir_cf_node, node, node, list) {
    if (node->type == nir_cf_node_loop) {
      visit(nir_cf_node_as_loop(node));
    } else if (node->type == nir_cf_node_if) {
      visit(&nir_cf_node_as_if(node)->then_list);
      visit(&nir_cf_node_as_if(node)->else_list);
    } else {
      nir_foreach_instr(instruction, nir_cf_node_as_block(node)) {
        --budget_;
        const nir_def* value = nir_instr_def(instruction);
        const bool heads_loop = instruction->type == nir_instr_type_phi && !nir_cf_node_prev(node);
        if (value && value->bit_size == 32 && value->num_components == 1 &&
            from_bytes_[value->index] && !heads_loop) {
          ranges_[value->index] = if_short(find(instruction));
        }
      }
    }
  }
}

// Ranges only grow from turn to turn, so those of the last hold for all.
void ShortRanges::visit(nir_loop* loop) {
  nir_block* header = nir_loop_first_block(loop);
  nir_block* entry = nir_cf_node_as_block(nir_cf_node_prev(&loop->cf_node));
  nir_foreach_phi(phi, header) {
    if (!from_bytes_[phi->def.index]) continue;
    ranges_[phi->def.index] = (*this)[source(nir_phi_get_src_from_block(phi, entry)->src)];
  }
  const unsigned turns = loop->info->max_trip_count;
  const bool counted = loop->info->exact_trip_count_known && turns <= most_followed_turns;
  for (unsigned turn = 0; budget_ >= 0; ++turn) {
    visit(&loop->body);
    if (counted && turn > turns) return;
    bool grown = false;
    nir_foreach_phi(phi, header) {
      Range& own = ranges_[phi->def.index];
      const Range wider = if_short(either(own, find(&phi->instr)));
      if (wider == own) continue;
      own = counted || turn < turns_to_settle ? wider : Range{};
      grown = true;
    }
    if (!grown) return;
  }
}

Range ShortRanges::find(nir_instr* instruction) const {
  if (instruction->type == nir_instr_type_alu)
    return of_arithmetic({nir_instr_def(instruction), 0});
  if (instruction->type != nir_instr_type_phi) return {};
  std::optional<Range> all;
  nir_foreach_phi_src(way, nir_instr_as_phi(instruction)) {
    const Range own = (*this)[source(way->src)];
    all = either(all.value_or(own), own);
  }
  return all.value_or(Range{});
}

Range ShortRanges::of_arithmetic(nir_scalar value) const {
  const nir_op operation = operation_of(value);
  if (operation == nir_op_b2i32) return {0, 1};
  if (is_promoted(value)) {
    const unsigned bits = operand(value, 0).def->bit_size;
    return operation == nir_op_u2u32 ? Range{0, int64_t(u_uintN_max(bits))}
                                     : Range{u_intN_min(bits), u_intN_max(bits)};
  }
  const Range last = (*this)[operand(value, nir_op_infos[operation].num_inputs - 1)];
  if (operation == nir_op_bcsel) return either((*this)[operand(value, 1)], last);
  const Range first = (*this)[operand(value, 0)];
  return first.is_known() && last.is_known() ? range_of(operation, first, last, 32) : Range{};
}

}  // namespace trefoil::lanepipe
