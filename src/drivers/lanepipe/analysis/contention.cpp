#include "drivers/lanepipe/analysis/contention.h"

#include "drivers/lanepipe/analysis/streams.h"

namespace trefoil::lanepipe {
namespace {

// The instruction, if it is an exchange at an address that its own loop does not change.
const nir_intrinsic_instr* repeated_exchange(const nir_instr* instruction, const Variant& variant) {
  const auto access = access_of(instruction);
  nir_loop* loop = loop_of(&instruction->block->cf_node);
  if (!loop || !access || access->kind != Access::Kind::atomic) return nullptr;
  const nir_intrinsic_instr* atomic = nir_instr_as_intrinsic(instruction);
  const nir_atomic_op operation = nir_intrinsic_atomic_op(atomic);
  const bool exchanges = operation == nir_atomic_op_cmpxchg || operation == nir_atomic_op_xchg;
  return exchanges && step_of(access->address, loop, variant) == 0U ? atomic : nullptr;
}

// A lock is taken from a known value, or by writing one.
bool takes_lock(const nir_intrinsic_instr* exchange) { return nir_src_is_const(exchange->src[1]); }

}  // namespace

bool is_retried(const nir_instr* instruction, const Variant& variant) {
  const auto* exchange = repeated_exchange(instruction, variant);
  return exchange && !takes_lock(exchange);
}

bool has_spin_lock(nir_shader* shader, const Variant& variant) {
  nir_foreach_function_impl(function, shader) {
    nir_metadata_require(function, nir_metadata_block_index);
    const bool found = any_instruction(&function->cf_node, [&](nir_instr* instruction) {
      const auto* exchange = repeated_exchange(instruction, variant);
      return exchange && takes_lock(exchange);
    });
    if (found) return true;
  }
  return false;
}

}  // namespace trefoil::lanepipe
