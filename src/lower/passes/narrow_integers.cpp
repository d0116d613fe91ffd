#include "lower/passes/passes.h"

namespace trefoil::lower {
namespace {

bool truncates(const nir_alu_instr* alu) {
  return alu->op == nir_op_unpack_64_2x32_split_x ||
         ((alu->op == nir_op_u2u32 || alu->op == nir_op_i2i32) &&
          nir_src_bit_size(alu->src[0].src) == 64);
}

bool is_only_truncated(nir_def* value) {
  nir_foreach_use(use, value) {
    nir_instr* user = nir_src_parent_instr(use);
    if (user->type != nir_instr_type_alu || !truncates(nir_instr_as_alu(user))) return false;
  }
  return !nir_def_is_unused(value);
}

// Whether the low half of the result depends only on the low halves of the operands.
bool keeps_halves_apart(const nir_alu_instr* alu) {
  switch (alu->op) {
    case nir_op_iadd:
    case nir_op_isub:
    case nir_op_imul:
    case nir_op_amul:
    case nir_op_iand:
    case nir_op_ior:
    case nir_op_ixor: return true;
    case nir_op_ishl:
      return alu->def.num_components == 1 && nir_src_is_const(alu->src[1].src) &&
             nir_alu_src_as_uint(alu->src[1]) < 32;
    default: return false;
  }
}

bool narrow(nir_builder* b, nir_alu_instr* alu) {
  if (alu->def.bit_size != 64 || !is_only_truncated(&alu->def)) return false;
  b->cursor = nir_before_instr(&alu->instr);
  nir_def* low = nullptr;
  if (alu->op == nir_op_pack_64_2x32_split) {
    low = nir_ssa_for_alu_src(b, alu, 0);
  } else if (keeps_halves_apart(alu)) {
    // The operand of a 32-bit amul may be cut to 24 bits.
    low = nir_build_alu2(b, alu->op == nir_op_amul ? nir_op_imul : alu->op,
                         nir_u2u32(b, nir_mov_alu(b, alu->src[0], alu->def.num_components)),
                         nir_u2u32(b, nir_mov_alu(b, alu->src[1], alu->def.num_components)));
  } else {
    return false;
  }
  nir_foreach_use_safe(use, &alu->def) {
    nir_instr_as_alu(nir_src_parent_instr(use))->op = nir_op_mov;
    nir_src_rewrite(use, low);
  }
  nir_instr_remove(&alu->instr);
  return true;
}

}  // namespace

// Backwards, so that one run narrows a whole expression.
bool narrow_integers(nir_shader* shader) {
  bool progress = false;
  nir_foreach_function_impl(function, shader) {
    nir_builder b = nir_builder_create(function);
    const std::vector<nir_instr*> alus = instructions_of(function, nir_instr_type_alu);
    bool changed = false;
    for (auto alu = alus.rbegin(); alu != alus.rend(); ++alu) {
      changed |= narrow(&b, nir_instr_as_alu(*alu));
    }
    nir_metadata_preserve(function, changed ? nir_metadata_control_flow : nir_metadata_all);
    progress |= changed;
  }
  return progress;
}

}  // namespace trefoil::lower
