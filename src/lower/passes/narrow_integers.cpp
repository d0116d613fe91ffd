#include <algorithm>
#include <unordered_map>
#include <utility>

#include "lower/passes/passes.h"

namespace trefoil::lower {
namespace {

bool truncates(const nir_instr* instruction) {
  if (instruction->type != nir_instr_type_alu) return false;
  const nir_op operation = nir_instr_as_alu(instruction)->op;
  return operation == nir_op_unpack_64_2x32_split_x || operation == nir_op_u2u32 ||
         operation == nir_op_i2i32;
}

// Whether the low half of the result depends only on the low halves of the operands.
bool keeps_halves_apart(const nir_instr* instruction) {
  if (instruction->type == nir_instr_type_phi) return true;
  if (instruction->type != nir_instr_type_alu) return false;
  const nir_alu_instr* alu = nir_instr_as_alu(instruction);
  switch (alu->op) {
    case nir_op_bcsel:
    case nir_op_iadd:
    case nir_op_isub:
    case nir_op_ineg:
    case nir_op_imul:
    case nir_op_iand:
    case nir_op_ior:
    case nir_op_ixor: return true;
    case nir_op_ishl:
      return alu->def.num_components == 1 && nir_src_is_const(alu->src[1].src) &&
             nir_alu_src_as_uint(alu->src[1]) < 32;
    default: return false;
  }
}

class Narrowing {
 public:
  explicit Narrowing(nir_function_impl* code) : builder_(nir_builder_create(code)) {}

  bool rewrite() {
    const std::vector<nir_instr*> values = find_narrow_values();
    for (nir_instr* value : values) low_halves_[value] = build_low_half(value);
    for (nir_instr* value : values) {
      if (value->type == nir_instr_type_phi) finish(nir_instr_as_phi(value));
    }
    for (nir_instr* value : values) {
      nir_foreach_use_safe(use, nir_instr_def(value)) {
        if (!truncates(nir_src_parent_instr(use))) continue;
        nir_instr_as_alu(nir_src_parent_instr(use))->op = nir_op_mov;
        nir_src_rewrite(use, low_halves_[value]);
      }
    }
    for (nir_instr* value : values) nir_instr_remove(value);
    return !values.empty();
  }

 private:
  bool is_used_whole(nir_instr* value) const {
    nir_foreach_use(use, nir_instr_def(value)) {
      nir_instr* user = nir_src_parent_instr(use);
      if (!truncates(user) && !low_halves_.contains(user)) return true;
    }
    return false;
  }

  // All are taken to be narrow until a use shows otherwise, so that a loop's counter can be.
  std::vector<nir_instr*> find_narrow_values() {
    std::vector<nir_instr*> values;
    nir_foreach_block(block, b->impl) {
      nir_foreach_instr(instruction, block) {
        if (!keeps_halves_apart(instruction) || nir_instr_def(instruction)->bit_size != 64)
          continue;
        values.push_back(instruction);
        low_halves_.emplace(instruction, nullptr);
      }
    }
    for (bool changed = true; std::exchange(changed, false);) {
      std::for_each(values.rbegin(), values.rend(), [&](nir_instr* value) {
        changed |= is_used_whole(value) && low_halves_.erase(value) != 0;
      });
      std::erase_if(values, [this](nir_instr* value) { return !low_halves_.contains(value); });
    }
    return values;
  }

  nir_def* low_half_of(nir_def* value) {
    if (value->bit_size != 64) return value;
    const auto found = low_halves_.find(value->parent_instr);
    return found != low_halves_.end() ? found->second : nir_u2u32(b, value);
  }

  nir_def* build_low_half(nir_instr* value) {
    if (value->type == nir_instr_type_phi) {
      nir_phi_instr* phi = nir_phi_instr_create(b->shader);
      nir_def_init(&phi->instr, &phi->def, nir_instr_def(value)->num_components, 32);
      return &phi->def;
    }
    b->cursor = nir_before_instr(value);
    nir_alu_instr* low = nir_alu_instr_clone(b->shader, nir_instr_as_alu(value));
    for (unsigned index = 0; index < nir_op_infos[low->op].num_inputs; ++index) {
      low->src[index].src = nir_src_for_ssa(low_half_of(low->src[index].src.ssa));
    }
    low->def.bit_size = 32;
    low->no_signed_wrap = low->no_unsigned_wrap = false;
    nir_builder_instr_insert(b, &low->instr);
    return &low->def;
  }

  void finish(nir_phi_instr* wide) {
    nir_phi_instr* low = nir_instr_as_phi(low_halves_[&wide->instr]->parent_instr);
    nir_foreach_phi_src(incoming, wide) {
      b->cursor = nir_after_block_before_jump(incoming->pred);
      nir_phi_instr_add_src(low, incoming->pred, low_half_of(incoming->src.ssa));
    }
    nir_instr_insert_before(&wide->instr, &low->instr);
  }

  nir_builder builder_;
  nir_builder* b = &builder_;
  std::unordered_map<const nir_instr*, nir_def*> low_halves_;
};

}  // namespace

bool narrow_integers(nir_shader* shader) {
  return rewrite_functions(shader, nir_metadata_control_flow,
                           [](nir_function_impl* code) { return Narrowing(code).rewrite(); });
}

}  // namespace trefoil::lower
