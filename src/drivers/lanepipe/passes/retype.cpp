#include "drivers/lanepipe/passes/retype.h"

#include "drivers/lanepipe/instructions.h"
#include "drivers/lanepipe/passes/rewrite.h"

namespace trefoil::lanepipe {

Retyping::Retyping(nir_function_impl* function, unsigned bits)
    : builder_(nir_builder_create(function)), bits_(bits), made_(function->ssa_alloc) {}

nir_def* Retyping::narrow(nir_scalar value) {
  nir_def* made = made_[value.def->index];
  return made ? made : cut(value_of(b, value));
}

void Retyping::retype(std::span<nir_def* const> values) {
  for (nir_def* value : values) {
    b->cursor = nir_before_instr(value->parent_instr);
    if (value->parent_instr->type == nir_instr_type_alu) {
      made_[value->index] = remake({value, 0});
      continue;
    }
    nir_phi_instr* phi = nir_phi_instr_create(b->shader);
    nir_def_init(&phi->instr, &phi->def, 1, bits_);
    made_[value->index] = &phi->def;
  }
  for (nir_def* value : values) {
    if (value->parent_instr->type != nir_instr_type_phi) continue;
    nir_phi_instr* phi = nir_instr_as_phi(made_[value->index]->parent_instr);
    nir_foreach_phi_src(way, nir_instr_as_phi(value->parent_instr)) {
      b->cursor = nir_after_block_before_jump(way->pred);
      nir_phi_instr_add_src(phi, way->pred, narrow(source(way->src)));
    }
    nir_instr_insert_before(value->parent_instr, &phi->instr);
  }
  for (nir_def* value : values) {
    b->cursor = nir_after_instr_and_phis(value->parent_instr);
    nir_def_rewrite_uses(value, widen({value, 0}, made_[value->index]));
  }
  nir_metadata_preserve(b->impl, nir_metadata_control_flow);
}

}  // namespace trefoil::lanepipe
