#include "drivers/lanepipe/analysis/turns.h"

#include <algorithm>
#include <cmath>

#include "drivers/lanepipe/analysis/streams.h"

namespace trefoil::lanepipe {
namespace {

constexpr double usual_turns = 24;
constexpr double usual_turns_in_registers = 80;

// For `for (i = id; i < 256; i += 64)`, whose start NIR does not know.
double most_turns_from_zero(nir_loop* loop) {
  const nir_if* exit = nir_block_get_following_if(nir_loop_first_block(loop));
  if (!exit) return INFINITY;
  const nir_scalar test = source(exit->condition);
  if ((operation_of(test) != nir_op_ige && operation_of(test) != nir_op_uge) ||
      !nir_scalar_is_const(operand(test, 1)) ||
      !jumps_out(const_cast<nir_cf_node*>(&exit->cf_node))) {
    return INFINITY;
  }
  const auto step = int64_t(step_of(operand(test, 0), loop).value_or(0));
  if (step <= 0) return INFINITY;
  return std::max(std::ceil(double(nir_scalar_as_int(operand(test, 1))) / double(step)), 1.0);
}

// For `while (number != 0) number /= 10`. Most numbers are of about one length.
double turns_to_use_up(nir_loop* loop) {
  nir_block* header = nir_loop_first_block(loop);
  const nir_if* exit = nir_block_get_following_if(header);
  const nir_scalar test = exit ? source(exit->condition) : nir_scalar{};
  if (!exit || !nir_scalar_is_alu(test) || nir_op_infos[operation_of(test)].num_inputs != 2) {
    return INFINITY;
  }
  const nir_scalar number = operand(test, nir_scalar_is_const(operand(test, 0)) ? 1 : 0);
  nir_instr* maker = number.def->parent_instr;
  if (maker->type != nir_instr_type_phi || maker->block != header) return INFINITY;
  nir_foreach_phi_src(way, nir_instr_as_phi(maker)) {
    const nir_scalar next = source(way->src);
    const nir_op operation = operation_of(next);
    const bool shifts = operation == nir_op_ushr || operation == nir_op_ishr;
    if ((!shifts && operation != nir_op_udiv && operation != nir_op_idiv) ||
        !nir_scalar_equal(operand(next, 0), number) || !nir_scalar_is_const(operand(next, 1))) {
      continue;
    }
    const auto amount = double(nir_scalar_as_uint(operand(next, 1)));
    return number.def->bit_size / std::max(shifts ? amount : std::log2(amount), 1.0);
  }
  return INFINITY;
}

}  // namespace

double weight(const nir_block* block) {
  double turns = 1;
  for (const nir_loop* loop = loop_of(&block->cf_node); loop; loop = loop_of(&loop->cf_node)) {
    turns *= 16;
  }
  return turns;
}

Turns::Turns(nir_function_impl* function) {
  nir_metadata_require(function, nir_metadata_block_index);
  nir_metadata_require(function, nir_metadata_loop_analysis, nir_variable_mode(0), int{false});
  nir_foreach_block(block, function) {
    nir_loop* loop = nir_block_get_following_loop(block);
    if (!loop) continue;
    const bool only_computes = !any_instruction(&loop->cf_node, [](nir_instr* instruction) {
      const auto access = access_of(instruction);
      return access && access->space != Space::arguments;
    });
    const double usual = only_computes ? usual_turns_in_registers : usual_turns;
    set(loop, std::min({usual, most_turns_from_zero(loop), turns_to_use_up(loop)}));
    if (loop->info->max_trip_count == 0) continue;
    const double most = loop->info->max_trip_count;
    set(loop, loop->info->exact_trip_count_known ? most + 0.5 : std::min(most, usual));
  }
}

double Turns::operator[](const nir_loop* loop) const {
  const auto found = turns_.find(loop);
  return found == turns_.end() ? usual_turns : found->second;
}

}  // namespace trefoil::lanepipe
