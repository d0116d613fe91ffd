#include "lower/check/linear_form.h"

#include "nir/positions.h"

namespace trefoil::lower {

LinearForm::LinearForm(nir_def* value) { add(nir_get_scalar(value, 0), 1, 0); }

void LinearForm::add(nir_scalar value, uint64_t factor, unsigned depth) {
  constexpr unsigned deepest = 8;
  value = nir_scalar_chase_movs(value);
  if (nir_scalar_is_const(value)) {
    constant = static_cast<int64_t>(constant + factor * nir_scalar_as_int(value));
    return;
  }
  const nir_deref_instr* note = addressed_by(value.def->parent_instr);
  if (note != nullptr && note->deref_type == nir_deref_type_cast) {
    return add(nir_get_scalar(note->parent.ssa, 0), factor, depth);
  }
  const nir_op operation =
      nir_scalar_is_alu(value) && depth < deepest ? nir_scalar_alu_op(value) : nir_op_mov;
  const auto operand = [value](unsigned index) { return nir_scalar_chase_alu_src(value, index); };
  if (operation == nir_op_iadd) {
    add(operand(0), factor, depth + 1);
    add(operand(1), factor, depth + 1);
  } else if (operation == nir_op_u2u32 && operand(0).def->bit_size == 64) {
    add(operand(0), factor, depth + 1);
  } else if (operation == nir_op_imul && nir_scalar_is_const(operand(1))) {
    add(operand(0), factor * nir_scalar_as_int(operand(1)), depth + 1);
  } else if (operation == nir_op_ishl && nir_scalar_is_const(operand(1))) {
    add(operand(0), factor << nir_scalar_as_uint(operand(1)) % value.def->bit_size, depth + 1);
  } else {
    terms.push_back({value, static_cast<int64_t>(factor)});
  }
}

std::optional<int64_t> distance_between(const MemoryAccess& first, const MemoryAccess& second) {
  const ObjectPlace one = first.place();
  const ObjectPlace other = second.place();
  const nir_instr* own = &first.instruction()->instr;
  const nir_instr* next = &second.instruction()->instr;
  if (position_of(own) == 0 || position_of(own) != position_of(next) || own->block != next->block ||
      first.is_load() != second.is_load() || one.object != other.object ||
      one.spaces != other.spaces) {
    return std::nullopt;
  }
  const LinearForm start(one.offset);
  const LinearForm end(other.offset);
  if (start.terms != end.terms) return std::nullopt;
  return static_cast<uint64_t>(end.constant) - start.constant;
}

}  // namespace trefoil::lower
