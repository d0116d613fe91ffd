#include "drivers/lanepipe/analysis/elementwise.h"

#include <algorithm>

#include "drivers/lanepipe/analysis/objects.h"
#include "drivers/lanepipe/instructions.h"

namespace trefoil::lanepipe {
namespace {

class Matcher {
 public:
  Matcher(const nir_instr* store, const Shapes& shapes, const Variant& variant)
      : block_(store->block),
        components_(access_of(store)->components),
        shapes_(shapes),
        variant_(variant) {}

  // The store and the loads that it is made from, or nothing.
  std::set<const nir_instr*> match(nir_intrinsic_instr* store) {
    if (!is_contiguous(&store->instr)) return {};
    for (component_ = 1; component_ < components_; ++component_) {
      twins_.clear();
      if (!alike(source(store->src[0]), source(store->src[0], component_))) return {};
    }
    inside_.insert(&store->instr);
    const auto stays_inside = [&](nir_instr* member) {
      return !nir_instr_def(member) || is_used_only_inside(nir_instr_def(member));
    };
    if (!std::ranges::all_of(inside_, stays_inside)) return {};
    std::erase_if(inside_, [](const nir_instr* member) { return !access_of(member); });
    return {inside_.begin(), inside_.end()};
  }

 private:
  static constexpr size_t most_instructions = 2000;

  bool is_contiguous(const nir_instr* instruction) const {
    const AccessInfo access = *access_of(instruction);
    const Shape& address = shapes_[access.address];
    return access.space == Space::global && access.components == components_ && address.regular &&
           !address.guarded && address.stride == access.bytes() &&
           (!address.may_wrap || is_in_small_object(access, variant_));
  }

  // Whether `own` is to this component what `first` is to the first.
  bool alike(nir_scalar first, nir_scalar own) {
    if (nir_scalar_is_const(first) && nir_scalar_is_const(own)) {
      return nir_scalar_as_uint(first) == nir_scalar_as_uint(own);
    }
    if (!shapes_[first].has(by_lane)) return nir_scalar_equal(first, own);
    nir_instr* model = first.def->parent_instr;
    nir_instr* twin = own.def->parent_instr;
    if (model->block != block_ || twin->block != block_ || inside_.size() > most_instructions) {
      return false;
    }
    inside_.insert({model, twin});
    if (const auto access = access_of(model)) {
      return model == twin && access->kind == AccessInfo::Kind::load && first.comp == 0 &&
             own.comp == component_ && is_contiguous(model);
    }
    if (!nir_scalar_is_alu(first) || operation_of(first) != operation_of(own) ||
        first.def->bit_size != own.def->bit_size) {
      return false;
    }
    if (!twins_.emplace(model, twin).second) return true;
    for (unsigned index = 0; index < nir_op_infos[operation_of(first)].num_inputs; ++index) {
      if (!alike(operand(first, index), operand(own, index))) return false;
    }
    return true;
  }

  bool is_used_only_inside(nir_def* value) const {
    nir_foreach_use_including_if(use, value) {
      if (nir_src_is_if(use)) return false;
      nir_instr* user = nir_src_parent_instr(use);
      const bool passes_on =
          user->type == nir_instr_type_alu && nir_op_is_vec_or_mov(nir_instr_as_alu(user)->op);
      if (passes_on ? !is_used_only_inside(nir_instr_def(user)) : !inside_.contains(user)) {
        return false;
      }
    }
    return true;
  }

  const nir_block* block_;
  unsigned components_;
  const Shapes& shapes_;
  const Variant& variant_;
  unsigned component_ = 0;
  std::set<nir_instr*> inside_;
  std::set<std::pair<const nir_instr*, const nir_instr*>> twins_;
};

}  // namespace

std::set<const nir_instr*> find_elementwise(nir_block* block, const Shapes& shapes,
                                            const Variant& variant) {
  std::set<const nir_instr*> found;
  nir_foreach_instr(instruction, block) {
    const auto access = access_of(instruction);
    if (!access || access->kind != AccessInfo::Kind::store || access->components == 1) continue;
    found.merge(Matcher(instruction, shapes, variant).match(nir_instr_as_intrinsic(instruction)));
  }
  return found;
}

}  // namespace trefoil::lanepipe
