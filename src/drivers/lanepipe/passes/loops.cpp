#include "drivers/lanepipe/passes/loops.h"

#include "compiler/nir/nir_builder.h"
#include "drivers/lanepipe/analysis/regions.h"

namespace trefoil::lanepipe {

Demoted demote(nir_phi_instr* phi) {
  nir_block* block = phi->instr.block;
  nir_builder b = nir_builder_at(nir_after_phis(block));
  Demoted result{nir_decl_reg(&b, phi->def.num_components, phi->def.bit_size, 0)};
  result.value = nir_load_reg(&b, result.place);
  const nir_cf_node* entry =
      nir_cf_node_prev(&block->cf_node) ? nullptr : nir_cf_node_prev(block->cf_node.parent);
  nir_foreach_phi_src(way, phi) {
    if (&way->pred->cf_node == entry) {
      result.initial = way->src.ssa;
      continue;
    }
    b.cursor = nir_after_block_before_jump(way->pred);
    nir_store_reg(&b, way->src.ssa, result.place);
  }
  nir_def_replace(&phi->def, result.value);
  return result;
}

bool uses_only_earlier(nir_instr* instruction, const nir_block* first) {
  const auto is_earlier = [](nir_src* used, void* block) {
    return used->ssa->parent_instr->block->index < static_cast<nir_block*>(block)->index;
  };
  return nir_foreach_src(instruction, is_earlier, const_cast<nir_block*>(first));
}

bool is_movable(nir_instr* instruction) {
  nir_def* value = nir_instr_def(instruction);
  if (instruction->type == nir_instr_type_alu) return true;
  return value && is_ambient({value, 0});
}

}  // namespace trefoil::lanepipe
