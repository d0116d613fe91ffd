#include "lower/passes/passes.h"
#include "nir/access.h"

namespace trefoil::lower {
namespace {

std::optional<nir_op> float_operation(const MemoryAccess& access) {
  if (!access.is_atomic()) return std::nullopt;
  switch (nir_intrinsic_atomic_op(access.instruction())) {
    case nir_atomic_op_fadd: return nir_op_fadd;
    case nir_atomic_op_fmin: return nir_op_fmin;
    case nir_atomic_op_fmax: return nir_op_fmax;
    default: return std::nullopt;
  }
}

// The first guess may be stale, since the exchange tells. Bits are compared, or NaN would never
// end.
void expand_atomic(nir_builder* b, const MemoryAccess& atomic, nir_op operation) {
  const ObjectPlace place = atomic.place();
  const unsigned bit_size = atomic.value()->bit_size;
  nir_def* seen = nir_decl_reg(b, 1, bit_size, 0);
  nir_store_reg(b, build_load(b, place, 1, bit_size), seen);
  nir_loop* loop = nir_push_loop(b);
  nir_def* expected = nir_load_reg(b, seen);
  nir_def* desired = nir_build_alu2(b, operation, expected, atomic.instruction()->src[2].ssa);
  nir_def* found = build_atomic(b, place, nir_atomic_op_cmpxchg, expected, desired);
  nir_store_reg(b, found, seen);
  nir_break_if(b, nir_ieq(b, found, expected));
  nir_pop_loop(b, loop);
  nir_def_replace(atomic.value(), nir_load_reg(b, seen));
}

}  // namespace

bool expand_float_atomics(nir_shader* shader) {
  return rewrite_functions(shader, nir_metadata_none, [](nir_function_impl* function) {
    nir_builder b = nir_builder_create(function);
    b.exact = true;
    b.fp_fast_math = b.shader->info.float_controls_execution_mode;
    bool progress = false;
    for (const MemoryAccess& access : accesses_of(function)) {
      const std::optional<nir_op> operation = float_operation(access);
      if (!operation) continue;
      b.cursor = nir_before_instr(&access.instruction()->instr);
      expand_atomic(&b, access, *operation);
      progress = true;
    }
    if (!progress) return false;
    nir_metadata_preserve(function, nir_metadata_none);
    return nir_lower_reg_intrinsics_to_ssa_impl(function);
  });
}

}  // namespace trefoil::lower
