#include "drivers/lanepipe/analysis/packs.h"

#include "drivers/lanepipe/instructions.h"

namespace trefoil::lanepipe {

Scalars incoming(const Scalars& phis, nir_block* way) {
  Scalars values;
  for (const nir_scalar phi : phis) {
    values.push_back(
        source(nir_phi_get_src_from_block(nir_instr_as_phi(phi.def->parent_instr), way)->src));
  }
  return values;
}

llvm::SmallVector<Scalars, 3> inputs_of(const Pack& pack) {
  if (pack.is_store()) return {pack.members};
  llvm::SmallVector<Scalars, 3> inputs;
  if (pack.leader->type == nir_instr_type_phi) {
    nir_foreach_phi_src(way, nir_instr_as_phi(pack.leader)) {
      inputs.push_back(incoming(pack.members, way->pred));
    }
  } else if (pack.leader->type == nir_instr_type_alu) {
    inputs.resize(nir_op_infos[nir_instr_as_alu(pack.leader)->op].num_inputs);
    for (unsigned index = 0; index < inputs.size(); ++index) {
      for (const nir_scalar member : pack.members) inputs[index].push_back(operand(member, index));
    }
  }
  return inputs;
}

}  // namespace trefoil::lanepipe
