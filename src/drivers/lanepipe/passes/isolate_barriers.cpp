#include <vector>

#include "compiler/nir/nir_builder.h"
#include "drivers/lanepipe/instructions.h"
#include "drivers/lanepipe/passes/passes.h"

namespace trefoil::lanepipe {

bool isolate_barriers(nir_shader* shader) {
  nir_function_impl* function = nir_shader_get_entrypoint(shader);
  std::vector<nir_instr*> barriers;
  for_each_instruction(&function->cf_node, [&](nir_instr* instruction) {
    if (is_group_barrier(instruction)) barriers.push_back(instruction);
  });
  for (nir_instr* barrier : barriers) {
    nir_builder builder = nir_builder_at(nir_instr_remove(barrier));
    nir_if* wrapper = nir_push_if(&builder, nir_imm_true(&builder));
    nir_builder_instr_insert(&builder, barrier);
    nir_pop_if(&builder, wrapper);
  }
  nir_metadata_preserve(function, barriers.empty() ? nir_metadata_all : nir_metadata_none);
  return !barriers.empty();
}

}  // namespace trefoil::lanepipe
