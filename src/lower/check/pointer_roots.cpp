#include "lower/check/pointer_roots.h"

#include <algorithm>
#include <utility>

#include "lower/check/marks.h"

namespace trefoil::lower {
namespace {

constexpr uint32_t null_object = 0;

nir_phi_instr* as_phi(const nir_def* value) { return nir_instr_as_phi(value->parent_instr); }

// What a note of a pointer's address space is on. Null for any other instruction.
nir_def* noted_by(const nir_instr* instruction) {
  const nir_deref_instr* note = addressed_by(instruction);
  return note != nullptr && note->deref_type == nir_deref_type_cast ? note->parent.ssa : nullptr;
}

}  // namespace

PointerRoots::PointerRoots(Instrumenter& code) : code_(code), b(code.builder()) {
  std::vector<nir_def*> values;
  nir_foreach_block(block, b->impl) {
    nir_foreach_instr(instruction, block) {
      nir_def* value = nir_instr_def(instruction);
      if (value == nullptr || value->bit_size != 64 || value->num_components != 1) continue;
      values.push_back(value);
      origins_[value];
    }
  }
  for (bool changed = true; std::exchange(changed, false);) {
    for (const nir_def* value : values) {
      const Origin origin = evaluate(value->parent_instr);
      changed |= std::exchange(origins_[value], origin) != origin;
    }
  }

  std::erase_if(values, [this](const nir_def* value) {
    return of(value).kind != Origin::Kind::pointer || only_object(value);
  });
  for (nir_def* value : values) roots_[value] = build_root(value->parent_instr);
  for (const nir_def* value : values) {
    if (value->parent_instr->type != nir_instr_type_phi) continue;
    const Root& own = roots_[value];
    nir_foreach_phi_src(incoming, as_phi(value)) {
      b->cursor = nir_after_block_before_jump(incoming->pred);
      const Root root = root_of(incoming->src.ssa);
      nir_phi_instr_add_src(as_phi(own.object), incoming->pred, root.object);
      nir_phi_instr_add_src(as_phi(own.pointer), incoming->pred, root.pointer);
    }
    nir_instr_insert_before(value->parent_instr, own.object->parent_instr);
    nir_instr_insert_before(value->parent_instr, own.pointer->parent_instr);
  }
}

PointerRoots::Origin PointerRoots::either(Origin first, Origin second) {
  using enum Origin::Kind;
  if (first.kind > second.kind) std::swap(first, second);
  if (first.kind == unseen || first == second || second.kind != pointer) return second;
  return {first.kind == null || first.kind == pointer ? pointer : mixed};
}

PointerRoots::Origin PointerRoots::sum(Origin first, Origin second) {
  using enum Origin::Kind;
  if (first.kind > second.kind) std::swap(first, second);
  if (first.kind == unseen && second.kind < pointer) return first;
  if (first.kind == pointer) return {mixed};
  return second;
}

PointerRoots::Origin PointerRoots::difference(Origin first, Origin second) {
  using enum Origin::Kind;
  if (second.kind <= number) return sum(first, second);
  if (first == second && first.object != CheckSite::any_object) return {number};
  return {first.kind >= pointer || second.kind >= pointer ? mixed : loaded};
}

PointerRoots::Origin PointerRoots::of(const nir_def* value) const {
  const auto found = origins_.find(value);
  if (found != origins_.end()) return found->second;
  return {value->bit_size == 64 ? Origin::Kind::loaded : Origin::Kind::number};
}

PointerRoots::Origin PointerRoots::evaluate(const nir_alu_instr* alu) const {
  using enum Origin::Kind;
  const auto operand = [&](unsigned index) { return of(alu->src[index].src.ssa); };
  switch (alu->op) {
    case nir_op_mov: return operand(0);
    case nir_op_iadd:
    case nir_op_isub:
      // Added as an integer, what was loaded may be the distance to another object.
      if (const auto [low, high] = std::minmax({operand(0).kind, operand(1).kind});
          code_.computes_pointers() && low == loaded && high == pointer) {
        return {mixed};
      }
      return (alu->op == nir_op_iadd ? sum : difference)(operand(0), operand(1));
    case nir_op_bcsel: return either(operand(1), operand(2));
    case nir_op_iand:
      // It rounds an address down.
      if (operand(0).kind == pointer && nir_src_is_const(alu->src[1].src) &&
          static_cast<int64_t>(nir_alu_src_as_uint(alu->src[1])) < 0) {
        return operand(0);
      }
      [[fallthrough]];
    default:
      for (unsigned index = 0; index < nir_op_infos[alu->op].num_inputs; ++index) {
        if (operand(index).kind >= pointer) return {mixed};
      }
      const bool scales =
          alu->op == nir_op_imul || alu->op == nir_op_ishl || nir_op_infos[alu->op].is_conversion;
      return {scales ? number : loaded};
  }
}

PointerRoots::Origin PointerRoots::evaluate(nir_instr* instruction) const {
  using enum Origin::Kind;
  switch (instruction->type) {
    case nir_instr_type_undef: return {};
    case nir_instr_type_load_const:
      return {nir_instr_as_load_const(instruction)->value[0].u64 == 0 ? null : number};
    case nir_instr_type_alu: return evaluate(nir_instr_as_alu(instruction));
    case nir_instr_type_phi: {
      // With what it was before, so that the rounds come to an end.
      Origin origin = of(nir_instr_def(instruction));
      nir_foreach_phi_src(incoming, nir_instr_as_phi(instruction)) {
        origin = either(origin, of(incoming->src.ssa));
      }
      return origin;
    }
    default:
      if (const nir_def* noted = noted_by(instruction)) return of(noted);
      if (as_unwritten_value(instruction)) return {null};
      const auto object = code_.object_at(instruction);
      return object ? Origin{pointer, *object} : Origin{loaded};
  }
}

std::optional<uint32_t> PointerRoots::only_object(const nir_def* address) const {
  const uint32_t object = of(address).object;
  return object != CheckSite::any_object ? std::optional(object) : std::nullopt;
}

std::optional<PointerRoots::Root> PointerRoots::chosen_root(nir_def* address) const {
  const auto found = roots_.find(address);
  return found != roots_.end() ? std::optional(found->second) : std::nullopt;
}

PointerRoots::Root PointerRoots::root_of(nir_def* value) const {
  if (const auto chosen = chosen_root(value)) return *chosen;
  const uint32_t object = only_object(value).value_or(null_object);
  return {nir_imm_intN_t(b, object, 32), code_.pointer_to(object)};
}

PointerRoots::Root PointerRoots::build_root(nir_instr* instruction) {
  if (instruction->type == nir_instr_type_phi) {
    const auto phi = [this](unsigned bit_size) {
      nir_phi_instr* made = nir_phi_instr_create(b->shader);
      nir_def_init(&made->instr, &made->def, 1, bit_size);
      return &made->def;
    };
    return {phi(32), phi(64)};
  }
  b->cursor = nir_before_instr(instruction);
  if (nir_def* noted = noted_by(instruction)) return root_of(noted);
  const nir_alu_instr* alu = nir_instr_as_alu(instruction);
  const auto operand = [alu](unsigned index) { return alu->src[index].src.ssa; };
  if (alu->op != nir_op_bcsel) {
    return root_of(operand(of(operand(0)).kind == Origin::Kind::pointer ? 0 : 1));
  }
  nir_def* condition = nir_mov_alu(b, alu->src[0], 1);
  const Root first = root_of(operand(1));
  const Root second = root_of(operand(2));
  return {nir_bcsel(b, condition, first.object, second.object),
          nir_bcsel(b, condition, first.pointer, second.pointer)};
}

// lower_to_bytes() puts the pointer first in a sum.
nir_def* PointerRoots::loaded_pointer(nir_def* address) const {
  while (true) {
    const nir_scalar value = nir_get_scalar(address, 0);
    nir_def* inner = noted_by(address->parent_instr);
    if (nir_scalar_is_alu(value) && nir_scalar_alu_op(value) == nir_op_iadd &&
        of(address).kind == Origin::Kind::loaded) {
      inner = nir_scalar_chase_alu_src(value, 0).def;
    }
    if (inner == nullptr || inner->num_components != 1 || of(inner).kind != Origin::Kind::loaded) {
      return address;
    }
    address = inner;
  }
}

}  // namespace trefoil::lower
