// Before it copies a loop's body, Mesa sends each value that is used after the loop through a phi.
// A pointer it computes again at its use instead, unless that is a phi, which is then left with an
// undefined source. A move is a value like any other.

#include "lower/passes/passes.h"

namespace trefoil::lower {
namespace {

bool leaves_loop(const nir_block* from, const nir_block* to) {
  const nir_cf_node* loop = &from->cf_node;
  while (loop != nullptr && loop->type != nir_cf_node_loop) loop = loop->parent;
  const nir_cf_node* outer = &to->cf_node;
  while (outer != nullptr && outer != loop) outer = outer->parent;
  return outer != loop;
}

bool insert_moves(nir_builder* b, nir_phi_instr* phi) noexcept {
  bool progress = false;
  nir_foreach_phi_src(incoming, phi) {
    const nir_deref_instr* pointer = nir_src_as_deref(incoming->src);
    if (pointer == nullptr || !leaves_loop(pointer->instr.block, phi->instr.block)) continue;
    b->cursor = nir_after_block_before_jump(incoming->pred);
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
