// C++ chooses between objects by their addresses, as in `std::min(a, b)` or `c ? a : b` of structs.
// That would keep both in memory. Here each choice gets an access of its own, under a branch.

#include "lower/passes/passes.h"
#include "nir/access.h"

namespace trefoil::lower {
namespace {

constexpr unsigned deepest_choice = 3;

nir_alu_instr* scalar_operation(const nir_def* value) {
  if (value->parent_instr->type != nir_instr_type_alu || value->num_components != 1) return nullptr;
  nir_alu_instr* alu = nir_instr_as_alu(value->parent_instr);
  for (unsigned index = 0; index < nir_op_infos[alu->op].num_inputs; ++index) {
    if (alu->src[index].src.ssa->num_components != 1) return nullptr;
  }
  return alu;
}

// The operand of which the operation's result is a constant distance, or the low half.
std::optional<unsigned> moved_operand(const nir_alu_instr* alu) {
  if (alu == nullptr) return std::nullopt;
  if (alu->op == nir_op_u2u32) return 0;
  if (alu->op != nir_op_iadd) return std::nullopt;
  if (nir_src_is_const(alu->src[1].src)) return 0;
  return nir_src_is_const(alu->src[0].src) ? std::optional(1U) : std::nullopt;
}

nir_def* unmoved(nir_def* value) {
  while (const auto index = moved_operand(scalar_operation(value))) {
    value = scalar_operation(value)->src[*index].src.ssa;
  }
  return value;
}

struct Choices {
  unsigned all = 0;
  unsigned fixed = 0;  // Those that are a known place in a private object.
};

// `value` is an offset in an object, or else an address.
Choices choices_of(nir_def* value, bool is_offset, unsigned depth = 0) {
  value = unmoved(value);
  const nir_alu_instr* alu = scalar_operation(value);
  if (alu != nullptr && alu->op == nir_op_bcsel && depth < deepest_choice) {
    const Choices first = choices_of(alu->src[1].src.ssa, is_offset, depth + 1);
    const Choices second = choices_of(alu->src[2].src.ssa, is_offset, depth + 1);
    return {first.all + second.all, first.fixed + second.fixed};
  }
  const nir_deref_instr* pointer = addressed_by(value->parent_instr);
  const bool is_fixed = is_offset
                            ? value->parent_instr->type == nir_instr_type_load_const
                            : pointer != nullptr && pointer->deref_type == nir_deref_type_var &&
                                  pointer->modes == nir_var_function_temp;
  return {1, is_fixed ? 1U : 0U};
}

// What `value` is when the choice that it comes from takes that operand.
nir_def* when_chosen(nir_builder* b, nir_def* value, unsigned chosen) {
  const nir_alu_instr* alu = scalar_operation(value);
  const auto index = moved_operand(alu);
  if (!index) return alu->src[chosen].src.ssa;
  nir_def* inner = when_chosen(b, alu->src[*index].src.ssa, chosen);
  return alu->op == nir_op_u2u32 ? nir_u2u32(b, inner)
                                 : nir_iadd(b, inner, alu->src[1 - *index].src.ssa);
}

bool split_choice(nir_builder* b, const MemoryAccess& access) {
  const ObjectPlace place = access.place();
  if (!access.is_plain() || (place.spaces & nir_var_function_temp) == 0) return false;
  const bool is_offset = place.object != nullptr;
  const Choices choices = choices_of(place.offset, is_offset);
  if (choices.all == 1 || choices.fixed < (is_offset ? choices.all : 1)) return false;

  const auto copy = [&](unsigned chosen) {
    ObjectPlace own = place;
    own.offset = when_chosen(b, place.offset, chosen);
    nir_instr* twin = nir_instr_clone(b->shader, &access.instruction()->instr);
    nir_builder_instr_insert(b, twin);
    MemoryAccess::of(twin)->move_to(b, own);
    return nir_instr_def(twin);
  };
  b->cursor = nir_before_instr(&access.instruction()->instr);
  nir_if* branch = nir_push_if(b, scalar_operation(unmoved(place.offset))->src[0].src.ssa);
  nir_def* first = copy(1);
  nir_push_else(b, branch);
  nir_def* second = copy(2);
  nir_pop_if(b, branch);
  if (access.is_load()) nir_def_rewrite_uses(access.value(), nir_if_phi(b, first, second));
  nir_instr_remove(&access.instruction()->instr);
  return true;
}

}  // namespace

bool split_chosen_pointers(nir_shader* shader) {
  return rewrite_functions(shader, nir_metadata_none, [](nir_function_impl* function) {
    nir_builder b = nir_builder_create(function);
    bool progress = false;
    for (const MemoryAccess& access : accesses_of(function)) progress |= split_choice(&b, access);
    return progress;
  });
}

}  // namespace trefoil::lower
