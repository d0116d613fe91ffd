// One check for a vector costs less than one for each component, keeps the access whole for the
// driver, and reports the size that the source has.

#include "lower/check/instrumenter.h"
#include "lower/check/linear_form.h"
#include "lower/memory/memory.h"

namespace trefoil::lower {
namespace {

bool is_component(const MemoryAccess& access) {
  return access.is_plain() && (access.flags() & copied_access) == 0 &&
         access.value()->num_components == 1 && access.place().spaces != nir_var_uniform;
}

bool follows(const MemoryAccess& first, const MemoryAccess& next) {
  return first.size() == next.size() && distance_between(first, next) == first.size();
}

void join(nir_builder* b, std::span<const MemoryAccess> run) {
  const MemoryAccess& first = run.front();
  if (first.is_load()) {
    b->cursor = nir_before_instr(&first.instruction()->instr);
    nir_def* whole = build_load(b, first.place(), run.size(), first.value()->bit_size);
    set_position(whole->parent_instr, position_of(&first.instruction()->instr));
    for (unsigned index = 0; index < run.size(); ++index) {
      nir_def_rewrite_uses(run[index].value(), nir_channel(b, whole, index));
    }
  } else {
    b->cursor = nir_before_instr(&run.back().instruction()->instr);
    std::vector<nir_def*> values;
    for (const MemoryAccess& store : run) values.push_back(store.value());
    build_store(b, first.place(), nir_vec(b, values.data(), values.size()));
  }
  for (const MemoryAccess& access : run) nir_instr_remove(&access.instruction()->instr);
}

}  // namespace

void join_vector_accesses(nir_function_impl* function) {
  nir_builder b = nir_builder_create(function);
  std::vector<MemoryAccess> run;
  const auto end_run = [&] {
    if (run.size() > 1 && run.size() != 5 && nir_num_components_valid(run.size())) join(&b, run);
    run.clear();
  };
  nir_foreach_block(block, function) {
    nir_foreach_instr_safe(instruction, block) {
      if (instruction->type != nir_instr_type_intrinsic) continue;
      const auto access = MemoryAccess::of(instruction);
      if (access && is_component(*access)) {
        if (!run.empty() && !follows(run.back(), *access)) end_run();
        run.push_back(*access);
      } else if (access ||
                 nir_instr_as_intrinsic(instruction)->intrinsic == nir_intrinsic_barrier) {
        end_run();
      }
    }
    end_run();
  }
}

}  // namespace trefoil::lower
