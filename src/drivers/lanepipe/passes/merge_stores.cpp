// A store under a mask costs several times a plain one, and on some processors goes lane by lane.
// Kernels are full of `if (c) out[i] = x; else out[i] = y;`, which needs no mask at all.

#include <algorithm>
#include <vector>

#include "drivers/lanepipe/analysis/objects.h"
#include "drivers/lanepipe/analysis/shapes.h"
#include "drivers/lanepipe/passes/loops.h"
#include "drivers/lanepipe/passes/merged_store.h"
#include "drivers/lanepipe/passes/passes.h"
#include "drivers/lanepipe/target.h"
#include "llvm/ADT/DenseSet.h"

namespace trefoil::lanepipe {
namespace {

using Stores = std::vector<nir_intrinsic_instr*>;

// Of any one search, since branches may nest a thousand deep.
constexpr unsigned most_steps = 600;

bool has_no_effect(nir_instr* instruction) {
  if (is_movable(instruction) || instruction->type == nir_instr_type_phi) return true;
  return instruction->type == nir_instr_type_intrinsic &&
         (nir_is_load_reg(nir_instr_as_intrinsic(instruction)) ||
          nir_is_store_reg(nir_instr_as_intrinsic(instruction)));
}

// A load or store that tells other work-items nothing.
std::optional<AccessInfo> plain_access(const nir_instr* instruction) {
  const auto access = access_of(instruction);
  if (access && (access->coherent || access->kind == AccessInfo::Kind::atomic)) return std::nullopt;
  return access;
}

// Old reductions read a neighbour's word of local memory with no barrier, and count on its order.
bool must_precede(const AccessInfo& store, const AccessInfo& other, const Variant& variant) {
  const bool may_be_neighbours = store.space == Space::shared && other.space == Space::shared &&
                                 other.kind == AccessInfo::Kind::load;
  return may_be_neighbours || may_meet(store, other, variant);
}

// The stores of one side of a branch that could as well come at its end, the last first.
class LastStores {
 public:
  LastStores(exec_list* side, const Variant& variant) : variant_(variant) {
    std::vector<AccessInfo> later;
    search(side, later);
  }

  Stores found;

 private:
  // Returns whether a store from before the list could pass all of it, `later` allowing.
  bool search(exec_list* list, std::vector<AccessInfo>& later) {
    foreach_list_typed_reverse(nir_cf_node, node, node, list) {
      if (node->type == nir_cf_node_loop || !spend()) return false;
      if (node->type == nir_cf_node_block) {
        nir_foreach_instr_reverse(instruction, nir_cf_node_as_block(node)) {
          if (!spend() || !pass(instruction, later)) return false;
        }
        continue;
      }
      std::vector<AccessInfo> other = later;
      const auto known = std::ptrdiff_t(later.size());
      const bool first = search(&nir_cf_node_as_if(node)->then_list, later);
      if (!search(&nir_cf_node_as_if(node)->else_list, other) || !first) return false;
      later.insert(later.end(), other.begin() + known, other.end());
    }
    return true;
  }

  bool pass(nir_instr* instruction, std::vector<AccessInfo>& later) {
    if (has_no_effect(instruction)) return true;
    const auto access = plain_access(instruction);
    if (!access) return false;
    const auto meets = [&](const AccessInfo& other) {
      return must_precede(*access, other, variant_);
    };
    if (access->kind == AccessInfo::Kind::store && std::ranges::none_of(later, meets)) {
      found.push_back(nir_instr_as_intrinsic(instruction));
    }
    later.push_back(*access);
    return later.size() < most_accesses;
  }

  bool spend() { return ++steps_ <= most_steps; }

  static constexpr size_t most_accesses = 24;
  const Variant& variant_;
  unsigned steps_ = 0;
};

bool have_one_place(const AccessInfo& one, const AccessInfo& other) {
  return one.has_form_of(other) && are_computed_alike(one.address, other.address);
}

class StoreMerger {
 public:
  StoreMerger(nir_function_impl* function, const Variant& variant) : variant_(variant) {
    index_function(function);
    const Shapes shapes(function, variant, {.lanes = host_target().lanes()});
    for_each_instruction(&function->cf_node, [&](nir_instr* instruction) {
      const auto access = access_of(instruction);
      if (access && !shapes[access->address].regular) scattered_.insert(instruction);
    });
  }

  bool merge_once(nir_if* branch) {
    Stores firsts = LastStores(&branch->then_list, variant_).found;
    const Stores seconds = LastStores(&branch->else_list, variant_).found;
    if (merge_sides(branch, firsts, seconds, true) || merge_sides(branch, firsts, seconds, false)) {
      return true;
    }
    firsts.insert(firsts.end(), seconds.begin(), seconds.end());
    return std::ranges::any_of(firsts,
                               [&](auto* store) { return merge_with_earlier(branch, store); });
  }

 private:
  void merge(nir_if* branch, nir_intrinsic_instr* first, nir_intrinsic_instr* second) {
    const bool scattered = scattered_.contains(&first->instr);
    const nir_intrinsic_instr* merged = store_after(branch, first, second);
    if (scattered) scattered_.insert(&merged->instr);
  }

  bool merge_sides(nir_if* branch, const Stores& firsts, const Stores& seconds, bool one_place) {
    for (nir_intrinsic_instr* first : firsts) {
      for (nir_intrinsic_instr* second : seconds) {
        if (one_place ? have_one_place(*access_of(first), *access_of(second))
                      : are_both_scattered(first, second)) {
          merge(branch, first, second);
          return true;
        }
      }
    }
    return false;
  }

  // Two that go lane by lane anyway need not go to one place.
  bool are_both_scattered(const nir_intrinsic_instr* first,
                          const nir_intrinsic_instr* second) const {
    const AccessInfo one = *access_of(first);
    const AccessInfo other = *access_of(second);
    return one.has_form_of(other) && scattered_.contains(&first->instr) &&
           scattered_.contains(&second->instr) &&
           argument_of(one, variant_) == argument_of(other, variant_);
  }

  // For `out[i] = x; if (out[i] > 1) out[i] = 1;`, whose loads get the first store's value.
  bool merge_with_earlier(nir_if* branch, nir_intrinsic_instr* store) {
    const AccessInfo own = *access_of(store);
    std::vector<nir_def*> loads;
    std::vector<AccessInfo> passed;
    unsigned steps = 0;
    const auto stops = [&](nir_instr* instruction) {
      if (++steps > most_steps) return true;
      if (instruction == &store->instr || has_no_effect(instruction)) return false;
      const auto access = plain_access(instruction);
      if (!access) return true;
      if (access->kind == AccessInfo::Kind::load && have_one_place(*access, own)) {
        loads.push_back(nir_instr_def(instruction));
      } else {
        passed.push_back(*access);
      }
      return false;
    };
    if (any_instruction(&branch->cf_node, stops)) return false;
    nir_foreach_instr_reverse(instruction,
                              nir_cf_node_as_block(nir_cf_node_prev(&branch->cf_node))) {
      const auto earlier = plain_access(instruction);
      if (!earlier || earlier->kind != AccessInfo::Kind::store || !have_one_place(*earlier, own)) {
        if (stops(instruction)) return false;
        continue;
      }
      const auto meets = [&](const AccessInfo& other) {
        return must_precede(*earlier, other, variant_) && must_precede(own, other, variant_);
      };
      if (std::ranges::any_of(passed, meets)) return false;
      nir_intrinsic_instr* first = nir_instr_as_intrinsic(instruction);
      for (nir_def* load : loads) nir_def_replace(load, first->src[0].ssa);
      merge(branch, first, store);
      return true;
    }
    return false;
  }

  const Variant& variant_;
  llvm::DenseSet<const nir_instr*> scattered_;
};

}  // namespace

bool merge_stores(nir_shader* shader, const Variant& variant) {
  nir_function_impl* function = nir_shader_get_entrypoint(shader);
  // In the order of their ends, so that inner ones come first.
  std::vector<nir_if*> branches;
  const nir_block* storing = nullptr;
  bool has_two = false;
  nir_foreach_block(block, function) {
    nir_cf_node* before = nir_cf_node_prev(&block->cf_node);
    if (before && before->type == nir_cf_node_if) branches.push_back(nir_cf_node_as_if(before));
    nir_foreach_instr(instruction, block) {
      const auto access = plain_access(instruction);
      if (!access || access->kind != AccessInfo::Kind::store) continue;
      has_two |= storing && storing != block;
      storing = block;
    }
  }
  if (!has_two) return false;
  StoreMerger merger(function, variant);
  bool progress = false;
  for (nir_if* branch : branches) {
    while (merger.merge_once(branch)) progress = true;
  }
  if (!progress) return false;
  nir_metadata_preserve(function, nir_metadata_none);
  nir_lower_reg_intrinsics_to_ssa_impl(function);
  return true;
}

}  // namespace trefoil::lanepipe
