// Correct programs read what nothing wrote: padding, the other components of a vector, the edge of
// a tile whose results are dropped. So such bits are followed, and reported only where they decide
// something or leave the kernel.

#include <algorithm>
#include <utility>

#include "lower/check/marks.h"
#include "lower/check/shadow_memory.h"
#include "lower/check/shadow_values.h"
#include "lower/memory/memory.h"
#include "nir/probe.h"

namespace trefoil::lower {
namespace {

using Use = CheckSite::Use;

std::vector<nir_def*> inputs_of(nir_instr* instruction) {
  std::vector<nir_def*> inputs;
  const auto add = [](nir_src* input, void* list) {
    static_cast<std::vector<nir_def*>*>(list)->push_back(input->ssa);
    return true;
  };
  nir_foreach_src(instruction, add, &inputs);
  return inputs;
}

// Its result is its first operand in another lane.
bool moves_between_lanes(const nir_intrinsic_instr* operation) {
  switch (operation->intrinsic) {
    case nir_intrinsic_read_invocation:
    case nir_intrinsic_read_first_invocation:
    case nir_intrinsic_shuffle:
    case nir_intrinsic_shuffle_xor:
    case nir_intrinsic_shuffle_up:
    case nir_intrinsic_shuffle_down:
    case nir_intrinsic_rotate: return true;
    default: return false;
  }
}

class UnwrittenValues {
 public:
  UnwrittenValues(Instrumenter& code, const std::vector<CheckedAccess>& accesses)
      : code_(code), b(code.builder()) {
    std::unordered_set<const nir_if*> guards;
    for (const CheckedAccess& checked : accesses) {
      guards.insert(checked.guard);
      accesses_[&checked.access.instruction()->instr] = &checked;
    }
    nir_foreach_block(block, b->impl) {
      nir_foreach_instr(instruction, block) instructions_.push_back(instruction);
      nir_if* branch = nir_block_get_following_if(block);
      if (branch != nullptr && !guards.contains(branch)) branches_.push_back(branch);
    }
    for (nir_instr* instruction : instructions_) {
      if (instruction->type != nir_instr_type_call) continue;
      for (const nir_def* input : inputs_of(instruction)) {
        if (const auto* result = addressed_by(input->parent_instr))
          calls_[result->var] = instruction;
      }
    }
  }

  void check() {
    find_doubtful_values();
    make_private_shadows(code_);
    for (nir_instr* instruction : instructions_) {
      b->cursor = nir_before_instr(instruction);
      check_uses(instruction);
      nir_def* value = nir_instr_def(instruction);
      if (shadows_.contains(value)) shadows_[value] = build_shadow(instruction);
    }
    for (nir_if* branch : branches_) {
      b->cursor = nir_before_cf_node(&branch->cf_node);
      nir_def* condition = branch->condition.ssa;
      report_if_unwritten({condition}, Use::branch, condition->parent_instr);
    }
    for (nir_instr* instruction : instructions_) {
      if (instruction->type == nir_instr_type_phi &&
          shadows_.contains(nir_instr_def(instruction))) {
        finish(nir_instr_as_phi(instruction));
      }
    }
  }

 private:
  const CheckedAccess* access_of(const nir_instr* instruction) const {
    const auto found = accesses_.find(instruction);
    return found != accesses_.end() ? found->second : nullptr;
  }

  // The values that an instruction's result is made from. The library is not looked into, since it
  // may branch on what is never used.
  std::vector<nir_def*> makers_of(nir_instr* instruction) const {
    if (const auto load = MemoryAccess::of(instruction)) {
      const auto call = calls_.find(load->place().object);
      return call != calls_.end() ? inputs_of(call->second) : std::vector<nir_def*>{};
    }
    return is_probe(instruction) ? std::vector<nir_def*>{} : inputs_of(instruction);
  }

  void find_doubtful_values() {
    const auto is_doubtful = [this](const nir_def* value) { return shadows_.contains(value); };
    for (bool changed = true; std::exchange(changed, false);) {
      for (nir_instr* instruction : instructions_) {
        const nir_def* value = nir_instr_def(instruction);
        if (value == nullptr || is_doubtful(value)) continue;
        const CheckedAccess* checked = access_of(instruction);
        if (checked != nullptr ? has_shadow(checked->access)
                               : as_unwritten_value(instruction) ||
                                     std::ranges::any_of(makers_of(instruction), is_doubtful)) {
          shadows_[value];
          changed = true;
        }
      }
    }
  }

  Shadow shadow_of(const nir_def* value) const {
    const auto found = shadows_.find(value);
    return found != shadows_.end() ? found->second : Shadow{};
  }

  std::vector<Shadow> shadows_of(const std::vector<nir_def*>& values) const {
    std::vector<Shadow> shadows;
    for (const nir_def* value : values) shadows.push_back(shadow_of(value));
    return shadows;
  }

  void report_if_unwritten(nir_def* source, Use use, const nir_instr* place) {
    if (source == nullptr) return;
    nir_if* branch = nir_push_if(b, nir_ine_imm(b, source, 0));
    code_.probe(
        {.position = position_of(place), .kind = CheckSite::Kind::unwritten_use, .use = use},
        source);
    nir_pop_if(b, branch);
  }

  void report_if_unwritten(std::initializer_list<nir_def*> values, Use use,
                           const nir_instr* place) {
    report_if_unwritten(any_source(b, shadows_of(values)), use, place);
  }

  void check_store(const CheckedAccess& checked) {
    const MemoryAccess& store = checked.access;
    const Shadow shadow = shadow_of(store.value());
    if (has_shadow(store)) store_shadow(code_, checked, shadow.bits);
    const ObjectPlace place = store.place();
    if ((place.spaces & nir_var_mem_global) == 0 || (store.flags() & copied_access) != 0) return;
    nir_def* source = any_source(b, {&shadow, 1});
    if (source != nullptr && has_shadow(store)) {
      nir_def* is_global = nir_ieq_imm(b, nir_ushr_imm(b, place.offset, pointer_tag_shift), 0);
      source = nir_bcsel(b, is_global, source, nir_imm_int(b, 0));
    }
    report_if_unwritten(source, Use::global_store, &store.instruction()->instr);
  }

  void check_uses(nir_instr* instruction) {
    if (instruction->type != nir_instr_type_intrinsic) return;
    const nir_intrinsic_instr* user = nir_instr_as_intrinsic(instruction);
    const auto operand = [user](unsigned index) { return user->src[index].ssa; };
    if (const CheckedAccess* checked = access_of(instruction)) {
      if (checked->guard != nullptr) b->cursor = nir_before_cf_node(&checked->guard->cf_node);
      report_if_unwritten({checked->access.place().offset}, Use::address, instruction);
      b->cursor = nir_before_instr(instruction);
      if (checked->access.is_store()) check_store(*checked);
      if (checked->access.is_atomic()) {
        const unsigned last = nir_intrinsic_infos[user->intrinsic].num_srcs - 1;
        report_if_unwritten({operand(2), operand(last)}, Use::atomic_operand, instruction);
      }
    } else if (user->intrinsic == nir_intrinsic_store_global) {
      report_if_unwritten({operand(0)}, Use::print, instruction);
    } else if (user->intrinsic == nir_intrinsic_image_deref_store) {
      report_if_unwritten({operand(1)}, Use::address, instruction);
      // Only the first channel is sure to be in the image's format.
      if (nir_def* source = shadow_of(operand(3)).source) {
        report_if_unwritten(nir_channel(b, source, 0), Use::image_store, instruction);
      }
    }
  }

  Shadow build_shadow(const CheckedAccess& checked) {
    const nir_intrinsic_instr* access = checked.access.instruction();
    const uint32_t source = code_.add_source(checked.object, position_of(&access->instr));
    nir_def* bits = load_shadow(code_, checked);
    // Any other atomic operation makes the new value from the old.
    if (checked.access.is_atomic() && nir_intrinsic_atomic_op(access) == nir_atomic_op_xchg) {
      store_shadow(code_, checked, nullptr);
    }
    return Shadow::of_bits(b, bits, nir_imm_intN_t(b, source, 32));
  }

  // The same operation is done on the sources, with the greatest in place of a sum or the like.
  nir_def* source_from_other_lanes(const nir_intrinsic_instr* operation, nir_def* source) {
    auto* twin = nir_instr_as_intrinsic(nir_instr_clone(b->shader, &operation->instr));
    twin->src[0] = nir_src_for_ssa(source);
    twin->def.bit_size = 32;
    if (nir_intrinsic_has_reduction_op(twin)) nir_intrinsic_set_reduction_op(twin, nir_op_umax);
    nir_builder_instr_insert(b, &twin->instr);
    return &twin->def;
  }

  Shadow build_shadow(nir_instr* instruction) {
    const nir_def* value = nir_instr_def(instruction);
    if (instruction->type == nir_instr_type_phi) {
      const auto phi = [&](unsigned bit_size) {
        nir_phi_instr* made = nir_phi_instr_create(b->shader);
        nir_def_init(&made->instr, &made->def, value->num_components, bit_size);
        return &made->def;
      };
      return {phi(value->bit_size), phi(32)};
    }
    if (const CheckedAccess* checked = access_of(instruction)) return build_shadow(*checked);
    const std::vector<Shadow> makers = shadows_of(makers_of(instruction));
    if (instruction->type == nir_instr_type_alu) {
      return shadow_of_operation(b, nir_instr_as_alu(instruction), makers);
    }
    if (instruction->type == nir_instr_type_intrinsic && !makers.empty() && makers[0].source) {
      const nir_intrinsic_instr* operation = nir_instr_as_intrinsic(instruction);
      if (operation->intrinsic == nir_intrinsic_convert_alu_types) {
        return Shadow::of_source(b, makers[0].source, value->bit_size);
      }
      if (moves_between_lanes(operation) || nir_intrinsic_has_reduction_op(operation)) {
        return Shadow::of_source(b, source_from_other_lanes(operation, makers[0].source),
                                 value->bit_size);
      }
    }
    const auto own = as_unwritten_value(instruction);
    nir_def* source = own ? nir_imm_intN_t(b, *own, 32) : any_source(b, makers);
    return Shadow::of_source(b, nir_replicate(b, source, value->num_components), value->bit_size);
  }

  void finish(nir_phi_instr* phi) {
    const Shadow own = shadows_[&phi->def];
    for (nir_def* Shadow::*part : {&Shadow::bits, &Shadow::source}) {
      const nir_def* made = own.*part;
      nir_foreach_phi_src(incoming, phi) {
        b->cursor = nir_after_block_before_jump(incoming->pred);
        nir_def* value = shadow_of(incoming->src.ssa).*part;
        if (value == nullptr) value = nir_imm_zero(b, made->num_components, made->bit_size);
        nir_phi_instr_add_src(nir_instr_as_phi(made->parent_instr), incoming->pred, value);
      }
      nir_instr_insert_before(&phi->instr, made->parent_instr);
    }
  }

  Instrumenter& code_;
  nir_builder* b;
  std::vector<nir_instr*> instructions_;
  std::vector<nir_if*> branches_;
  std::unordered_map<const nir_instr*, const CheckedAccess*> accesses_;
  std::unordered_map<const nir_variable*, nir_instr*> calls_;  // By where their results go.
  std::unordered_map<const nir_def*, Shadow> shadows_;         // Of the values that may have one.
};

}  // namespace

void check_uninitialised(Instrumenter& code, const std::vector<CheckedAccess>& accesses) {
  UnwrittenValues(code, accesses).check();
}

}  // namespace trefoil::lower
