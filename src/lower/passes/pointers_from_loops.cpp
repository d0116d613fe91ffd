// Mesa sends a value through a phi when it copies a loop's body, or puts what lies between two
// exits under a condition. A pointer it computes again at its use instead, unless that is a phi,
// which is then left with an undefined source. A move is a value like any other.

#include "lower/passes/passes.h"

namespace trefoil::lower {
namespace {

bool is_in_loop(const nir_block* block) {
  const nir_cf_node* node = &block->cf_node;
  while (node != nullptr && node->type != nir_cf_node_loop) node = node->parent;
  return node != nullptr;
}

bool insert_moves(nir_builder* b, nir_phi_instr* phi) noexcept {
  bool progress = false;
  nir_foreach_phi_src(incoming, phi) {
    nir_deref_instr* pointer = nir_src_as_deref(incoming->src);
    if (pointer == nullptr || !is_in_loop(pointer->instr.block)) continue;
    b->cursor = nir_after_instr(&pointer->instr);
    nir_src_rewrite(&incoming->src, nir_build_alu1(b, nir_op_mov, incoming->src.ssa));
    progress = true;
  }
  return progress;
}

}  // namespace

bool keeping_pointers_from_loops(nir_shader* shader, bool (*pass)(nir_shader*)) {
  const bool has_moves = rewrite_all<nir_phi_instr, nir_instr_type_phi>(shader, insert_moves);
  const bool progress = pass(shader);
  if (has_moves) nir_copy_prop(shader);
  return progress;
}

}  // namespace trefoil::lower
