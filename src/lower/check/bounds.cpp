// The cheapest test is of an index against limits that the launch has worked out, then comes one of
// an offset against an object that is chosen at run time. Only for a pointer that came from memory
// does the host have to search.

#include <algorithm>

#include "lower/check/instrumenter.h"
#include "lower/check/linear_form.h"
#include "lower/check/pointer_roots.h"
#include "lower/memory/memory.h"

namespace trefoil::lower {
namespace {

using Index = IndexedAccess::Index;

// One access, or one side of a struct's copy, which is made or left out as a whole.
struct Pieces {
  explicit Pieces(std::span<CheckedAccess> rest)
      : all(rest.first(1)), bytes(rest[0].access.size()) {
    constexpr int64_t longest_copy = 1024;
    const auto is_copied = [](const CheckedAccess& checked) {
      return (checked.access.flags() & copied_access) != 0;
    };
    while (all.size() < rest.size() && is_copied(all[0]) && is_copied(rest[all.size()])) {
      const MemoryAccess& next = rest[all.size()].access;
      const int64_t distance = distance_between(all[0].access, next).value_or(0);
      if (distance < bytes || distance > longest_copy || !can_wait_for(next)) break;
      bytes = distance + next.size();
      all = rest.first(all.size() + 1);
    }
  }

  // A macro's copies are all at one place in the source, and anything may lie between them.
  bool can_wait_for(const MemoryAccess& next) const {
    const auto is_no_piece = [](nir_src* source, void* self) {
      return std::ranges::none_of(static_cast<const Pieces*>(self)->all, [&](const auto& piece) {
        return &piece.access.instruction()->instr == source->ssa->parent_instr;
      });
    };
    for (nir_instr* between = &all.back().access.instruction()->instr;;) {
      between = nir_instr_next(between);
      if (!nir_foreach_src(between, is_no_piece, const_cast<Pieces*>(this))) return false;
      if (between == &next.instruction()->instr) return true;
      if (between->type == nir_instr_type_intrinsic) return false;
    }
  }

  ObjectPlace place() const { return all[0].access.place(); }
  CheckSite site(CheckSite::Kind kind) const {
    CheckSite whole = all[0].site(kind);
    whole.bytes = bytes;
    return whole;
  }

  std::span<CheckedAccess> all;
  uint16_t bytes;
};

class BoundsCheck {
 public:
  explicit BoundsCheck(Instrumenter& code)
      : code_(code),
        b(code.builder()),
        reachable_(variables_with_pointers(b->impl)),
        roots_(code) {}

  void check(const Pieces& pieces) {
    const ObjectPlace place = pieces.place();
    b->cursor = nir_before_instr(&pieces.all.back().access.instruction()->instr);
    const uint32_t object = place.object != nullptr
                                ? code_.object_of(place.object)
                                : roots_.only_object(place.offset).value_or(CheckSite::any_object);
    nir_def* shadow_distance = nullptr;
    if (object != CheckSite::any_object) {
      shadow_distance = check_in_known_object(pieces, object);
    } else if (const auto root = roots_.chosen_root(place.offset)) {
      shadow_distance = check_in_chosen_object(pieces, *root);
    } else {
      shadow_distance = check_by_address(pieces);
    }
    for (CheckedAccess& checked : pieces.all) {
      checked.object = object;
      checked.shadow_distance = shadow_distance;
    }
  }

  // Now that each pointer's root is known, none of these is taken for a number.
  void finish() {
    for (const auto& [access, result] : results_) {
      nir_foreach_use_including_if_safe(use, access) {
        if (nir_src_is_if(use) || nir_src_parent_instr(use) != result->parent_instr) {
          nir_src_rewrite(use, result);
        }
      }
    }
    declare_variables();
  }

 private:
  // The host names what a race is in, and finds the objects of loaded pointers, by these addresses.
  void declare_variables() {
    std::vector<uint32_t> objects;
    const auto consider = [&](const nir_variable* variable) {
      if ((has_loaded_pointers_ && reachable_.contains(variable)) ||
          (code_.checks().races && variable->data.mode == nir_var_mem_shared)) {
        objects.push_back(code_.object_of(variable));
      }
    };
    nir_foreach_variable_with_modes(variable, b->shader,
                                    nir_var_mem_shared | nir_var_mem_constant) {
      consider(variable);
    }
    nir_foreach_function_temp_variable(variable, b->impl) consider(variable);
    for (const uint32_t object : objects) {
      nir_def* pointer = code_.pointer_to(object);
      b->cursor = nir_after_instr(pointer->parent_instr);
      code_.probe({.object = object, .kind = CheckSite::Kind::declare}, pointer);
    }
  }

  // A read that is left out gives zero.
  template <typename Report>
  void guard(const Pieces& pieces, nir_def* is_good, Report report) {
    nir_if* branch = nir_push_if(b, is_good);
    for (CheckedAccess& checked : pieces.all) {
      checked.guard = branch;
      nir_instr* instruction = &checked.access.instruction()->instr;
      nir_instr_move(b->cursor, instruction);
      b->cursor = nir_after_instr(instruction);
    }
    nir_push_else(b, branch);
    report();
    nir_pop_if(b, branch);
    for (const CheckedAccess& checked : pieces.all) {
      if (checked.access.is_store()) continue;
      nir_def* value = checked.access.value();
      nir_builder otherwise = nir_builder_at(nir_after_cf_list(&branch->else_list));
      nir_def* zero = nir_imm_zero(&otherwise, value->num_components, value->bit_size);
      results_.emplace_back(value, nir_if_phi(b, value, zero));
    }
  }

  nir_def* value_of(nir_scalar value) const { return nir_channel(b, value.def, value.comp); }

  // An index of 32 bits is compared as that, of which a vector holds twice as many.
  nir_def* narrow_index(nir_scalar term, IndexedAccess& indexed) const {
    const nir_op operation = nir_scalar_is_alu(term) ? nir_scalar_alu_op(term) : nir_op_mov;
    const bool extends = (operation == nir_op_i2i64 || operation == nir_op_u2u64) &&
                         nir_scalar_chase_alu_src(term, 0).def->bit_size <= 32;
    if (!extends) {
      indexed.index = term.def->bit_size == 64 ? Index::signed_64 : Index::signed_32;
      return value_of(term);
    }
    nir_def* narrow = value_of(nir_scalar_chase_alu_src(term, 0));
    indexed.index = operation == nir_op_i2i64 ? Index::signed_32 : Index::unsigned_32;
    return operation == nir_op_i2i64 ? nir_i2i32(b, narrow) : nir_u2u32(b, narrow);
  }

  // Also fills in how the access is made from it.
  nir_def* index_of(const ObjectPlace& place, uint32_t object, IndexedAccess& indexed) const {
    LinearForm form(place.offset);
    const auto is_root = [&](const LinearForm::Term& term) {
      return term.factor == 1 && code_.object_at(term.value.def->parent_instr) == object;
    };
    if (place.object == nullptr && std::erase_if(form.terms, is_root) != 1) {
      return nir_isub(b, place.offset, code_.pointer_to(object));
    }
    indexed.displacement = form.constant;
    if (form.terms.size() == 1 && form.terms[0].factor > 0) {
      indexed.stride = form.terms[0].factor;
      return narrow_index(form.terms[0].value, indexed);
    }
    nir_def* sum = nir_imm_int64(b, 0);
    for (const auto& [value, factor] : form.terms) {
      sum = nir_iadd(b, sum, nir_imul_imm(b, nir_i2i64(b, value_of(value)), factor));
    }
    return sum;
  }

  // These three return the distance to the shadow, if the access may be to private memory.

  nir_def* check_in_known_object(const Pieces& pieces, uint32_t object) {
    if (std::ranges::all_of(pieces.all, is_surely_inside, &CheckedAccess::access)) return nullptr;
    CheckSite site = pieces.site(CheckSite::Kind::overrun);
    site.object = object;
    IndexedAccess indexed{.bytes = site.bytes, .writes = site.writes};
    nir_def* index = index_of(pieces.place(), object, indexed);
    const CheckedObject& whole = code_.catalog().objects[object];
    nir_def* distance = whole.kind == CheckedObject::Kind::own
                            ? nir_imm_intN_t(b, shadow_distance(whole.size), 32)
                            : nullptr;
    guard(pieces, code_.is_within_limit(object, indexed, index), [&] {
      nir_def* wide =
          indexed.index == Index::unsigned_32 ? nir_u2u64(b, index) : nir_i2i64(b, index);
      code_.probe(site,
                  nir_iadd_imm(b, nir_imul_imm(b, wide, indexed.stride), indexed.displacement));
    });
    return distance;
  }

  nir_def* check_in_chosen_object(const Pieces& pieces, const PointerRoots::Root& root) {
    const CheckSite site = pieces.site(CheckSite::Kind::overrun);
    nir_def* offset = nir_isub(b, pieces.place().offset, root.pointer);
    nir_def* from_start =
        nir_iadd(b, offset, code_.load_fact(root.object, offsetof(ObjectFacts, before), 64));
    nir_def* size = code_.load_fact(
        root.object,
        site.writes ? offsetof(ObjectFacts, writable_size) : offsetof(ObjectFacts, size), 64);
    nir_def* starts = nir_usub_sat(b, size, nir_imm_int64(b, site.bytes - 1));
    nir_def* distance = code_.load_fact(root.object, offsetof(ObjectFacts, shadow_distance), 32);
    guard(pieces, nir_ult(b, from_start, starts), [&] { code_.probe(site, offset, root.object); });
    return distance;
  }

  nir_def* check_by_address(const Pieces& pieces) {
    nir_def* address = pieces.place().offset;
    nir_def* answer = nir_u2u32(b, code_.probe(pieces.site(CheckSite::Kind::locate), address,
                                               roots_.loaded_pointer(address)));
    nir_def* distance = nir_iadd_imm(b, answer, -1);
    guard(pieces, nir_ine_imm(b, answer, 0), [] {});
    has_loaded_pointers_ = true;
    return distance;
  }

  Instrumenter& code_;
  nir_builder* b;
  const std::unordered_set<const nir_variable*> reachable_;
  const PointerRoots roots_;
  std::vector<std::pair<nir_def*, nir_def*>> results_;  // Of an access, and of its guard.
  bool has_loaded_pointers_ = false;
};

}  // namespace

void check_bounds(Instrumenter& code, std::vector<CheckedAccess>& accesses) {
  BoundsCheck bounds(code);
  for (std::span rest = accesses; !rest.empty();) {
    const Pieces pieces(rest);
    bounds.check(pieces);
    rest = rest.subspan(pieces.all.size());
  }
  bounds.finish();
}

}  // namespace trefoil::lower
