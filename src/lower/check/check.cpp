#include "lower/check/check.h"

#include "lower/check/instrumenter.h"
#include "lower/check/marks.h"
#include "lower/memory/memory.h"
#include "lower/passes/passes.h"
#include "nir/run_pass.h"

namespace trefoil::lower {
namespace {

// A copy of a whole table into a private variable has nothing to check, and may yet be done
// without.
bool has_copy_to_check(nir_function_impl* function, const Checks& checks) {
  for (nir_instr* instruction : instructions_of(function, nir_instr_type_intrinsic)) {
    const nir_intrinsic_instr* copy = nir_instr_as_intrinsic(instruction);
    if (copy->intrinsic != nir_intrinsic_memcpy_deref) continue;
    const auto is_inside = [copy](unsigned side, nir_variable_mode space) {
      const nir_deref_instr* pointer = nir_src_as_deref(copy->src[side]);
      return pointer->deref_type == nir_deref_type_var && pointer->modes == space &&
             nir_src_as_uint(copy->src[2]) <= size_of(pointer->var);
    };
    if (checks.uninitialised || !is_inside(0, nir_var_function_temp) ||
        !is_inside(1, nir_var_mem_constant)) {
      return true;
    }
  }
  return false;
}

std::vector<CheckedAccess> accesses_to_check(nir_function_impl* function) {
  const std::unordered_set<const nir_variable*> results = library_results(function);
  std::vector<CheckedAccess> accesses;
  for (const MemoryAccess& access : accesses_of(function)) {
    const ObjectPlace place = access.place();
    if (place.spaces == nir_var_uniform || results.contains(place.object)) continue;
    accesses.push_back({access, !access.is_store() && !nir_def_is_unused(access.value())});
  }
  return accesses;
}

CheckCatalog instrument(nir_shader* shader, const CheckedKernel& kernel) {
  const Checks& checks = kernel.checks;
  Instrumenter code(shader, kernel);
  nir_function_impl* function = code.builder()->impl;
  promote_safe_variables(code);
  if (has_copy_to_check(function, checks)) {
    RUN_PASS(expand_long_copies, shader);
    fill_positions(shader);
    tidy(shader);
  }
  join_vector_accesses(function);
  std::vector<CheckedAccess> accesses = accesses_to_check(function);
  code.list_objects();

  if (checks.barriers || checks.races) check_barriers(code);
  // The other two keep records beside memory, which a bad access would miss.
  if (checks.bounds || checks.races || checks.uninitialised) check_bounds(code, accesses);
  if (checks.uninitialised) check_uninitialised(code, accesses);
  if (checks.races) check_races(code, accesses);
  rewrite_functions(shader, nir_metadata_none, remove_marks);
  lower_to_bytes(shader);  // For the counters of new loops.
  return std::move(code).finish();
}

}  // namespace

CheckCatalog add_checks(nir_shader* shader, const CheckedKernel& kernel) {
  RUN_PASS(inline_own_functions, shader);
  require_addressable_variables(shader);
  return RUN_PASS(instrument, shader, kernel);
}

}  // namespace trefoil::lower
