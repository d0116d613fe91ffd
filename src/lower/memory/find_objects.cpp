// A pointer is a number, and which of them point where is worked out here, through sums, choices
// and loops. What is claimed of an object is plain arithmetic: the value is that object's address
// plus an offset. So it holds as well for a pointer that has been an integer on its way.

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "lower/memory/memory.h"

namespace trefoil::lower {
namespace {

struct PointerOrigin {
  enum class Kind {
    any,  // Undefined, or not yet seen.
    null,
    number,      // It is no pointer.
    integer,     // Nothing is known, so it may also be a pointer that came from memory.
    subtracted,  // It may also be minus such a pointer.
    pointer,
    negated,  // Minus a pointer.
    mixed,    // Made from pointers in some other way.
  };

  Kind kind = Kind::any;
  unsigned spaces = 0;
  nir_variable* object = nullptr;

  bool is_plain() const { return kind <= Kind::subtracted; }
  bool operator==(const PointerOrigin&) const = default;
};
using enum PointerOrigin::Kind;

PointerOrigin either(PointerOrigin first, PointerOrigin second) {
  if (first.kind > second.kind) std::swap(first, second);
  if (first.kind == any || first == second || second.is_plain()) return second;
  if (second.kind != pointer || (first.kind != null && first.kind != pointer)) return {mixed};
  return {pointer, first.spaces | second.spaces};
}

PointerOrigin negate(PointerOrigin origin) {
  if (origin.kind == integer) return {subtracted};
  if (origin.kind == pointer || origin.kind == negated) {
    origin.kind = origin.kind == pointer ? negated : pointer;
  }
  return origin;
}

PointerOrigin sum(PointerOrigin first, PointerOrigin second) {
  if (first.kind > second.kind) std::swap(first, second);
  if (second.kind == any) return second;
  if (second.is_plain()) return {std::max(second.kind, number)};
  // This may be the distance between two pointers, of which only one is known.
  if (first.kind == subtracted || (first.kind == integer && second.kind == negated)) return {mixed};
  if (first.is_plain()) return second;
  const bool cancel = first.kind == pointer && second.kind == negated &&
                      first.spaces == second.spaces && first.object == second.object;
  return {cancel ? number : mixed};
}

bool is_quotient(const nir_alu_src& source) {
  const nir_alu_instr* alu = nir_src_as_alu_instr(source.src);
  return alu != nullptr && (alu->op == nir_op_ushr || alu->op == nir_op_udiv);
}

// An index is widened and scaled. A pointer is only scaled back, to round it.
bool makes_number(const nir_alu_instr* alu) {
  switch (alu->op) {
    case nir_op_b2i64:
    case nir_op_i2i64:
    case nir_op_u2u64: return nir_src_bit_size(alu->src[0].src) < 64;
    case nir_op_imul:
    case nir_op_ishl: return !is_quotient(alu->src[0]) && !is_quotient(alu->src[1]);
    default: return false;
  }
}

nir_op on_offsets(nir_op operation) {
  switch (operation) {
    case nir_op_ult: return nir_op_ilt;
    case nir_op_uge: return nir_op_ige;
    case nir_op_ilt:
    case nir_op_ige:
    case nir_op_ieq:
    case nir_op_ine:
    case nir_op_isub: return operation;
    default: return nir_num_opcodes;
  }
}

class ObjectFinder {
 public:
  explicit ObjectFinder(nir_function_impl* code) : builder_(nir_builder_create(code)) {}

  bool rewrite() {
    if (!find_origins()) return false;
    bool progress = hoist_addresses();
    for (nir_instr* instruction : instructions_of(b->impl, nir_instr_type_alu)) {
      progress |= simplify(nir_instr_as_alu(instruction));
    }
    bool has_generic = !instructions_of(b->impl, nir_instr_type_call).empty();
    for (nir_instr* instruction : instructions_of(b->impl, nir_instr_type_intrinsic)) {
      if (const auto access = MemoryAccess::of(instruction)) {
        ObjectPlace place = access->place();
        if (narrow(place, instruction)) {
          access->move_to(b, place);
          progress = true;
        }
        has_generic |= !util_is_power_of_two_nonzero(place.spaces);
      } else if (nir_instr_as_intrinsic(instruction)->intrinsic == nir_intrinsic_memcpy_deref) {
        progress |= narrow_copy(nir_instr_as_intrinsic(instruction));
        has_generic = true;
      }
    }
    for (const auto& [old, value] : replaced_) nir_def_replace(old, value);
    // A function's caller may yet have a use for the notes.
    return (!has_generic && b->impl->function->is_entrypoint && drop_notes()) || progress;
  }

 private:
  PointerOrigin of(const nir_def* value) const {
    if (value->bit_size != 64 || value->num_components != 1) return {integer};
    return value->index < origins_.size() ? origins_[value->index] : PointerOrigin{integer};
  }
  PointerOrigin of(const nir_alu_instr* alu, unsigned index) const {
    return of(alu->src[index].src.ssa);
  }

  PointerOrigin evaluate(const nir_alu_instr* alu) const {
    switch (alu->op) {
      case nir_op_mov: return of(alu, 0);
      case nir_op_ineg: return negate(of(alu, 0));
      case nir_op_iadd: return sum(of(alu, 0), of(alu, 1));
      case nir_op_isub: return sum(of(alu, 0), negate(of(alu, 1)));
      case nir_op_bcsel: return either(of(alu, 1), of(alu, 2));
      default:
        for (unsigned index = 0; index < nir_op_infos[alu->op].num_inputs; ++index) {
          if (!of(alu, index).is_plain()) return {mixed};
        }
        return {makes_number(alu) ? number : integer};
    }
  }

  PointerOrigin evaluate(nir_instr* instruction) const {
    switch (instruction->type) {
      case nir_instr_type_undef: return {};
      case nir_instr_type_load_const:
        return {nir_instr_as_load_const(instruction)->value[0].u64 == 0 ? null : number};
      case nir_instr_type_alu: return evaluate(nir_instr_as_alu(instruction));
      case nir_instr_type_phi: {
        // With what it was before, so that the rounds come to an end.
        PointerOrigin origin = of(nir_instr_def(instruction));
        nir_foreach_phi_src(incoming, nir_instr_as_phi(instruction)) {
          origin = either(origin, of(incoming->src.ssa));
        }
        return origin;
      }
      default:
        const nir_deref_instr* source = addressed_by(instruction);
        if (source == nullptr) return {integer};
        if (source->deref_type == nir_deref_type_var) return {pointer, source->modes, source->var};
        const PointerOrigin noted = of(source->parent.ssa);
        if (noted.kind == any || (noted.kind == pointer && noted.object != nullptr)) return noted;
        return {pointer, source->modes};
    }
  }

  // Returns false if there are no pointers to know anything about.
  bool find_origins() {
    bool has_address = false;
    nir_foreach_block(block, b->impl) {
      nir_foreach_instr(instruction, block) {
        const nir_def* value = nir_instr_def(instruction);
        if (value != nullptr && value->bit_size == 64 && value->num_components == 1) {
          values_.push_back(instruction);
        }
        has_address |= addressed_by(instruction) != nullptr;
      }
    }
    if (!has_address) return false;
    nir_index_ssa_defs(b->impl);
    origins_.resize(b->impl->ssa_alloc);
    for (bool changed = true; std::exchange(changed, false);) {
      for (nir_instr* instruction : values_) {
        const PointerOrigin origin = evaluate(instruction);
        changed |= std::exchange(origins_[nir_instr_def(instruction)->index], origin) != origin;
      }
    }
    return true;
  }

  // Within a branch they would keep it from becoming a selection.
  bool hoist_addresses() {
    bool progress = false;
    for (nir_instr* instruction : values_) {
      nir_deref_instr* source = addressed_by(instruction);
      if (source == nullptr || source->deref_type != nir_deref_type_var ||
          instruction->block == nir_start_block(b->impl)) {
        continue;
      }
      b->cursor = nir_before_impl(b->impl);
      nir_src_rewrite(&nir_instr_as_intrinsic(instruction)->src[0],
                      &nir_build_deref_var(b, source->var)->def);
      nir_instr_move(b->cursor, instruction);
      progress = true;
    }
    return progress;
  }

  // The value less its object's address. Any other value is its own offset.
  nir_def* offset_of(nir_def* value) {
    if (of(value).object == nullptr) return value;
    if (offsets_.empty()) build_offsets();
    return offsets_.at(value);
  }

  nir_def* build_offset(nir_instr* instruction) {
    if (instruction->type == nir_instr_type_phi) {
      nir_phi_instr* phi = nir_phi_instr_create(b->shader);
      nir_def_init(&phi->instr, &phi->def, 1, 64);
      return &phi->def;
    }
    b->cursor = nir_after_instr(instruction);
    if (const nir_deref_instr* source = addressed_by(instruction)) {
      return source->deref_type == nir_deref_type_var ? nir_imm_int64(b, 0)
                                                      : offset_of(source->parent.ssa);
    }
    const nir_alu_instr* alu = nir_instr_as_alu(instruction);
    nir_alu_instr* copy = nir_alu_instr_clone(b->shader, alu);
    for (unsigned index = 0; index < nir_op_infos[alu->op].num_inputs; ++index) {
      copy->src[index].src = nir_src_for_ssa(offset_of(alu->src[index].src.ssa));
    }
    copy->no_signed_wrap = copy->no_unsigned_wrap = false;
    nir_builder_instr_insert(b, &copy->instr);
    return &copy->def;
  }

  // All at once, since a pointer can move on more often than a recursion could follow.
  void build_offsets() {
    const nir_cursor cursor = b->cursor;
    offsets_.emplace(nullptr, nullptr);
    std::erase_if(values_, [this](nir_instr* value) { return !of(nir_instr_def(value)).object; });
    for (nir_instr* value : values_) {
      nir_def* offset = build_offset(value);
      offsets_.emplace(nir_instr_def(value), offset);
    }
    for (nir_instr* value : values_) {
      if (value->type != nir_instr_type_phi) continue;
      nir_phi_instr* phi = nir_instr_as_phi(offsets_.at(nir_instr_def(value))->parent_instr);
      nir_foreach_phi_src(incoming, nir_instr_as_phi(value)) {
        nir_phi_instr_add_src(phi, incoming->pred, offset_of(incoming->src.ssa));
      }
      nir_instr_insert_before(value, &phi->instr);
    }
    b->cursor = cursor;
  }

  // What is asked of pointers into one object needs only their offsets. Without this, a test for
  // the end of an array, or for null, would keep the object in memory.
  nir_def* simplified(const nir_alu_instr* alu) {
    const PointerOrigin first = of(alu, 0);
    const PointerOrigin second = of(alu, 1);
    nir_def* left = alu->src[0].src.ssa;
    nir_def* right = alu->src[1].src.ssa;
    if (first.object == second.object) {
      const bool cancel = alu->op == nir_op_iadd && first.kind != second.kind;
      const bool both = first.kind == pointer && second.kind == pointer;
      if (!cancel && !(both && on_offsets(alu->op) != nir_num_opcodes)) return nullptr;
      nir_def* from = offset_of(left);
      return nir_build_alu2(b, cancel ? nir_op_iadd : on_offsets(alu->op), from, offset_of(right));
    }
    if ((alu->op == nir_op_ieq || alu->op == nir_op_ine) &&
        (first.kind == null || second.kind == null)) {
      return nir_imm_bool(b, alu->op == nir_op_ine);
    }
    if (alu->op == nir_op_ushr && first.kind == pointer && nir_src_is_const(alu->src[1].src) &&
        nir_alu_src_as_uint(alu->src[1]) == pointer_tag_shift &&
        first.spaces == nir_var_function_temp) {
      return nir_imm_int64(b, private_pointer_tag >> pointer_tag_shift);
    }
    return nullptr;
  }

  bool simplify(nir_alu_instr* alu) {
    if (nir_op_infos[alu->op].num_inputs != 2 || alu->def.num_components != 1 ||
        nir_def_is_unused(&alu->def) || (!of(alu, 0).object && !of(alu, 1).object)) {
      return false;
    }
    b->cursor = nir_before_instr(&alu->instr);
    nir_def* value = simplified(alu);
    if (value != nullptr) replaced_.emplace_back(&alu->def, value);
    return value != nullptr;
  }

  bool narrow(ObjectPlace& place, nir_instr* user) {
    const PointerOrigin origin = place.object == nullptr ? of(place.offset) : PointerOrigin{};
    if (origin.kind != pointer) return false;
    if (origin.object != nullptr) {
      b->cursor = nir_before_instr(user);
      place.object = origin.object;
      place.spaces = static_cast<nir_variable_mode>(origin.spaces);
      place.offset = nir_u2u32(b, offset_of(place.offset));
      return true;
    }
    const auto spaces = static_cast<nir_variable_mode>(place.spaces & origin.spaces);
    return spaces != 0 && std::exchange(place.spaces, spaces) != spaces;
  }

  bool narrow_copy(nir_intrinsic_instr* copy) {
    bool progress = false;
    for (nir_src* side : {&copy->src[0], &copy->src[1]}) {
      const nir_deref_instr* operand = nir_src_as_deref(*side);
      if (operand->deref_type != nir_deref_type_cast) continue;
      const nir_deref_instr* source = addressed_by(operand->parent.ssa->parent_instr);
      if (source == nullptr || source->deref_type != nir_deref_type_var) continue;
      b->cursor = nir_before_instr(&copy->instr);
      nir_src_rewrite(side, &nir_build_deref_var(b, source->var)->def);
      progress = true;
    }
    return progress;
  }

  bool drop_notes() {
    bool progress = false;
    for (nir_instr* instruction : instructions_of(b->impl, nir_instr_type_intrinsic)) {
      const nir_deref_instr* source = addressed_by(instruction);
      if (source == nullptr || source->deref_type == nir_deref_type_var) continue;
      nir_def_replace(nir_instr_def(instruction), source->parent.ssa);
      progress = true;
    }
    return progress;
  }

  nir_builder builder_;
  nir_builder* b = &builder_;
  std::vector<nir_instr*> values_;      // Those that could be pointers.
  std::vector<PointerOrigin> origins_;  // By index.
  std::unordered_map<const nir_def*, nir_def*> offsets_;
  std::vector<std::pair<nir_def*, nir_def*>> replaced_;
};

}  // namespace

bool find_objects(nir_shader* shader) {
  return rewrite_functions(shader, nir_metadata_control_flow,
                           [](nir_function_impl* code) { return ObjectFinder(code).rewrite(); });
}

}  // namespace trefoil::lower
