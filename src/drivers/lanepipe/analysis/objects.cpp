#include "drivers/lanepipe/analysis/objects.h"

#include <algorithm>
#include <bit>
#include <vector>

namespace trefoil::lanepipe {
namespace {

// Follows an address back to the arguments that it is a sum of.
class Origins {
 public:
  // With `alike`, all of these arguments and all images count as one buffer.
  Origins(uint64_t arguments, bool alike) : arguments_(arguments), alike_(alike) {}

  // Zero for a plain number, one bit for a pointer into that argument's buffer, and `unknown` for
  // anything else.
  uint64_t of(nir_scalar value) {
    if (value.def->bit_size != 64) return 0;
    if (++steps_ > most_steps) return unknown;
    nir_instr* instruction = value.def->parent_instr;
    if (instruction->type == nir_instr_type_phi) return of_phi(nir_instr_as_phi(instruction));
    if (const auto load = access_of(instruction)) return of_load(*load, value.comp);
    if (!nir_scalar_is_alu(value)) return 0;
    const nir_op operation = operation_of(value);
    if (operation == nir_op_bcsel) return either(of(operand(value, 1)), of(operand(value, 2)));
    uint64_t found = 0;
    for (unsigned index = 0; index < nir_op_infos[operation].num_inputs; ++index) {
      if (nir_op_infos[operation].input_sizes[index] > 1) continue;
      const uint64_t own = of(operand(value, index));
      if (own == 0) continue;
      if (found != 0 || operation != nir_op_iadd) return unknown;
      found = own;
    }
    return found;
  }

 private:
  static constexpr unsigned most_steps = 200;
  static constexpr uint64_t unknown = UINT64_MAX;

  static uint64_t either(uint64_t one, uint64_t other) { return one == other ? one : unknown; }

  uint64_t of_load(const AccessInfo& load, unsigned component) const {
    if (load.space == Space::images && alike_ && nir_scalar_is_const(load.address)) {
      const uint64_t offset = nir_scalar_as_uint(load.address) + uint64_t{8} * component;
      return offset % sizeof(ImageDescriptor) == offsetof(ImageDescriptor, address);
    }
    if (load.space != Space::arguments || !nir_scalar_is_const(load.address)) return 0;
    const uint64_t slot = nir_scalar_as_uint(load.address) / 8 + component;
    const uint64_t bit = slot < 64 ? arguments_ & uint64_t{1} << slot : 0;
    return alike_ ? bit != 0 : bit;
  }

  // A loop's variable is taken for what it starts as, and its next turn has to bear that out.
  uint64_t of_phi(nir_phi_instr* phi) {
    const auto open = std::ranges::find(open_, phi, &std::pair<nir_phi_instr*, uint64_t>::first);
    if (open != open_.end()) return open->second;
    nir_phi_src* first = nullptr;
    nir_foreach_phi_src(incoming, phi) {
      if (nir_src_is_undef(incoming->src)) continue;
      if (!first || incoming->pred->index < first->pred->index) first = incoming;
    }
    if (!first || phi->def.num_components != 1) return unknown;
    // Where the loop starts with no value, the first one may lead back here.
    open_.emplace_back(phi, unknown);
    uint64_t found = of(source(first->src));
    open_.pop_back();
    open_.emplace_back(phi, found);
    nir_foreach_phi_src(incoming, phi) {
      if (incoming != first && !nir_src_is_undef(incoming->src))
        found = either(found, of(source(incoming->src)));
    }
    open_.pop_back();
    return found;
  }

  uint64_t arguments_;
  bool alike_;
  unsigned steps_ = 0;
  std::vector<std::pair<nir_phi_instr*, uint64_t>> open_;
};

bool is_unseen_sum(const nir_intrinsic_instr* atomic) {
  return nir_intrinsic_atomic_op(atomic) == nir_atomic_op_iadd && atomic->def.bit_size == 32 &&
         list_is_empty(&atomic->def.uses);
}

// Another work-group could learn from this that the sums before it have been made.
bool orders_groups(const nir_instr* instruction) {
  if (instruction->type != nir_instr_type_intrinsic) return false;
  const auto* fence = nir_instr_as_intrinsic(instruction);
  return fence->intrinsic == nir_intrinsic_barrier && !is_group_barrier(instruction);
}

std::optional<unsigned> origin_among(uint64_t arguments, const AccessInfo& access) {
  if (access.space != Space::global || arguments == 0) return std::nullopt;
  const uint64_t origin = Origins(arguments, false).of(access.address);
  return std::has_single_bit(origin) ? std::optional<unsigned>(std::countr_zero(origin))
                                     : std::nullopt;
}

}  // namespace

std::optional<unsigned> object_of(const AccessInfo& access, const Variant& variant) {
  return origin_among(variant.separate_arguments, access);
}

std::optional<unsigned> argument_of(const AccessInfo& access, const Variant& variant) {
  return origin_among(variant.bound_arguments, access);
}

bool is_in_small_object(const AccessInfo& access, const Variant& variant) {
  if (access.space != Space::global) return true;
  return variant.small_objects && Origins(variant.bound_arguments, true).of(access.address) == 1;
}

bool may_overlap(const AccessInfo& one, const AccessInfo& other, const Variant& variant) {
  if (one.space != other.space || one.constant || other.constant) return false;
  const auto first = object_of(one, variant);
  const auto second = object_of(other, variant);
  return !first || !second || first == second;
}

bool may_meet(const AccessInfo& one, const AccessInfo& other, const Variant& variant) {
  const Displaced first = displaced(one);
  const Displaced second = displaced(other);
  if (one.space != other.space || !nir_scalar_equal(first.base, second.base)) {
    return may_overlap(one, other, variant);
  }
  const int64_t distance = int32_t(second.offset - first.offset);
  return distance < int64_t{one.bytes()} && -distance < int64_t{other.bytes()};
}

bool only_partial_sums(nir_shader* shader, const Variant& variant) {
  uint64_t summed = 0;
  uint64_t used = 0;
  nir_foreach_function_impl(function, shader) {
    const bool unfit = any_instruction(&function->cf_node, [&](nir_instr* instruction) {
      const auto access = access_of(instruction);
      if (!access) return orders_groups(instruction);
      if (access->space != Space::global || access->constant) return false;
      const auto object = object_of(*access, variant);
      const bool atomic = access->kind == AccessInfo::Kind::atomic;
      if (!object ||
          (atomic ? !is_unseen_sum(nir_instr_as_intrinsic(instruction)) : access->coherent)) {
        return true;
      }
      (atomic ? summed : used) |= uint64_t{1} << *object;
      return false;
    });
    if (unfit) return false;
  }
  return summed != 0 && (summed & used) == 0;
}

bool is_only_use(nir_function_impl* function, const nir_instr* store, const Variant& variant) {
  const AccessInfo own = *access_of(store);
  return !any_instruction(&function->cf_node, [&](nir_instr* instruction) {
    const auto other = access_of(instruction);
    return other && instruction != store && may_overlap(own, *other, variant);
  });
}

}  // namespace trefoil::lanepipe
