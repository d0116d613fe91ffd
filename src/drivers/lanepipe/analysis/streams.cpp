#include "drivers/lanepipe/analysis/streams.h"

#include "drivers/lanepipe/analysis/objects.h"

namespace trefoil::lanepipe {
namespace {

// The step of a value that the loop leaves alone, or of one of its counters.
Step own_step(nir_scalar value, nir_loop* loop) {
  const nir_block* first = nir_loop_first_block(loop);
  nir_instr* instruction = value.def->parent_instr;
  if (instruction->block->index < first->index || nir_scalar_is_const(value)) return 0;
  if (instruction->type == nir_instr_type_phi) {
    nir_block* last = nir_loop_last_block(loop);
    if (instruction->block != first || first->predecessors->entries != 2 ||
        last->successors[0] != first)
      return std::nullopt;
    return lead_over(source(nir_phi_get_src_from_block(nir_instr_as_phi(instruction), last)->src),
                     value);
  }
  const auto load = access_of(instruction);
  const bool argument =
      load && load->space == Space::arguments && nir_scalar_is_const(load->address);
  return argument ? Step(0) : std::nullopt;
}

bool is_scattered(const AccessInfo& access, const Shapes& shapes) {
  const Shape& address = shapes[access.address];
  return !address.regular || !access.is_dense(address.stride);
}

}  // namespace

std::optional<int64_t> lead_over(nir_scalar value, nir_scalar base) {
  if (nir_scalar_equal(value, base)) return 0;
  for (unsigned side = 0; side < 2 && operation_of(value) == nir_op_iadd; ++side) {
    if (nir_scalar_equal(operand(value, side), base) &&
        nir_scalar_is_const(operand(value, 1 - side))) {
      return nir_scalar_as_int(operand(value, 1 - side));
    }
  }
  return std::nullopt;
}

Step step_of(nir_scalar value, nir_loop* loop) {
  return follow_step(value, false, [loop](nir_scalar term) { return own_step(term, loop); });
}

Step step_of(const AccessInfo& access, nir_loop* loop, const Variant& variant) {
  // For an address within a small object, the step modulo 2^32 is all of it.
  return follow_step(access.address, is_in_small_object(access, variant),
                     [loop](nir_scalar term) { return own_step(term, loop); });
}

bool is_stream(const nir_instr* instruction, const Shapes& shapes, const Variant& variant) {
  const auto access = access_of(instruction);
  nir_loop* loop = loop_of(&instruction->block->cf_node);
  return access && loop && access->space == Space::global && is_scattered(*access, shapes) &&
         step_of(*access, loop, variant) == access->bytes();
}

bool is_plain_loop(nir_loop* loop, const Variant& variant) {
  constexpr unsigned blocks_round_one_exit = 3;
  if (nir_loop_last_block(loop)->index !=
      nir_loop_first_block(loop)->index + blocks_round_one_exit) {
    return false;
  }
  bool streams = false;
  const bool unfit = any_instruction(&loop->cf_node, [&](nir_instr* instruction) {
    if (instruction->type == nir_instr_type_phi) {
      return !step_of({nir_instr_def(instruction), 0}, loop);
    }
    const auto access = access_of(instruction);
    if (!access || access->space == Space::arguments) return false;
    streams = true;
    return access->components > 1 || step_of(*access, loop, variant) != access->bytes();
  });
  return streams && !unfit;
}

}  // namespace trefoil::lanepipe
