// A store under a mask costs several times a plain one, and on some processors goes lane by lane.
// Kernels are full of `if (c) out[i] = x; else out[i] = y;`, which needs no mask at all.

#include <vector>

#include "drivers/lanepipe/analysis/objects.h"
#include "drivers/lanepipe/analysis/shapes.h"
#include "drivers/lanepipe/passes/loops.h"
#include "drivers/lanepipe/passes/passes.h"
#include "drivers/lanepipe/passes/rewrite.h"
#include "drivers/lanepipe/target.h"
#include "llvm/ADT/DenseSet.h"
#include "nir/positions.h"

namespace trefoil::lanepipe {
namespace {

using Stores = std::vector<nir_intrinsic_instr*>;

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
    if (is_movable(instruction) || instruction->type == nir_instr_type_phi) return true;
    if (instruction->type != nir_instr_type_intrinsic) return false;
    nir_intrinsic_instr* intrinsic = nir_instr_as_intrinsic(instruction);
    if (nir_is_load_reg(intrinsic) || nir_is_store_reg(intrinsic)) return true;
    const auto access = access_of(intrinsic);
    if (!access || access->coherent || access->kind == AccessInfo::Kind::atomic) return false;
    const auto meets = [&](const AccessInfo& other) { return may_meet(*access, other, variant_); };
    if (access->kind == AccessInfo::Kind::store && std::ranges::none_of(later, meets)) {
      found.push_back(intrinsic);
    }
    later.push_back(*access);
    return later.size() < most_accesses;
  }

  bool spend() { return ++steps_ <= most_steps; }

  static constexpr size_t most_accesses = 24;
  static constexpr unsigned most_steps = 600;
  const Variant& variant_;
  unsigned steps_ = 0;
};

// The number of operands, if both values come from one operation on integers.
unsigned shared_operands(nir_scalar one, nir_scalar other) {
  if (!nir_scalar_is_alu(one) || !nir_scalar_is_alu(other)) return 0;
  const nir_alu_instr* first = nir_instr_as_alu(one.def->parent_instr);
  const nir_alu_instr* second = nir_instr_as_alu(other.def->parent_instr);
  const nir_op_info& info = nir_op_infos[first->op];
  if (first->op != second->op || one.def->num_components != 1 || other.def->num_components != 1 ||
      first->no_signed_wrap != second->no_signed_wrap ||
      first->no_unsigned_wrap != second->no_unsigned_wrap || gives_float(first->op)) {
    return 0;
  }
  for (unsigned index = 0; index < info.num_inputs; ++index) {
    if (info.input_sizes[index] > 1 ||
        nir_alu_type_get_base_type(info.input_types[index]) == nir_type_float ||
        operand(one, index).def->bit_size != operand(other, index).def->bit_size) {
      return 0;
    }
  }
  return info.num_inputs;
}

// Whether the two are computed alike, from what is known before the branch that parts them.
bool are_computed_alike(nir_scalar one, nir_scalar other, unsigned& steps) {
  constexpr unsigned most_steps = 64;
  if (nir_scalar_equal(one, other)) return true;
  if (one.def->bit_size != other.def->bit_size || ++steps > most_steps) return false;
  if (nir_scalar_is_const(one) && nir_scalar_is_const(other)) {
    return nir_scalar_as_uint(one) == nir_scalar_as_uint(other);
  }
  if (nir_scalar_is_intrinsic(one) && nir_scalar_is_intrinsic(other)) {
    if (!is_movable(one.def->parent_instr) || one.comp != other.comp ||
        nir_scalar_intrinsic_op(one) != nir_scalar_intrinsic_op(other)) {
      return false;
    }
    const auto first = access_of(one.def->parent_instr);
    const auto second = access_of(other.def->parent_instr);
    return !first || (first->space == second->space &&
                      are_computed_alike(first->address, second->address, steps));
  }
  const unsigned operands = shared_operands(one, other);
  for (unsigned index = 0; index < operands; ++index) {
    if (!are_computed_alike(operand(one, index), operand(other, index), steps)) return false;
  }
  return operands != 0;
}

bool are_computed_alike(nir_scalar one, nir_scalar other) {
  unsigned steps = 0;
  return are_computed_alike(one, other, steps);
}

// Replaces a store on each side of a branch by one after it.
class MergedStore {
 public:
  MergedStore(nir_if* branch, nir_intrinsic_instr* first, nir_intrinsic_instr* second)
      : branch_(branch), stores_{first, second} {}

  nir_intrinsic_instr* make() {
    const bool always = std::ranges::all_of(stores_, [&](const nir_intrinsic_instr* store) {
      return store->instr.block->cf_node.parent == &branch_->cf_node;
    });
    b_ = nir_builder_at(nir_after_cf_node_and_phis(&branch_->cf_node));
    if (!always) {
      nir_builder before = before_branch();
      nir_def* yes = nir_imm_true(&before);
      nir_push_if(&b_, either({yes, yes}, nir_imm_false(&before)));
    }
    nir_def* value = either({stores_[0]->src[0].ssa, stores_[1]->src[0].ssa});
    nir_def* address = joined(source(stores_[0]->src[1]), source(stores_[1]->src[1]));

    // The one that claims less is true of both.
    const nir_intrinsic_instr* model =
        std::ranges::min(stores_, {}, [](const auto* store) { return nir_intrinsic_align(store); });
    auto* merged = nir_instr_as_intrinsic(nir_instr_clone(b_.shader, &model->instr));
    merged->src[0] = nir_src_for_ssa(value);
    merged->src[1] = nir_src_for_ssa(address);
    if (nir_intrinsic_align_mul(stores_[0]) != nir_intrinsic_align_mul(stores_[1]) ||
        nir_intrinsic_align_offset(stores_[0]) != nir_intrinsic_align_offset(stores_[1])) {
      nir_intrinsic_set_align(merged, nir_intrinsic_align(model), 0);
    }
    nir_builder_instr_insert(&b_, &merged->instr);
    set_position(&merged->instr, position_of(&stores_[0]->instr));
    for (nir_intrinsic_instr* store : stores_) nir_instr_remove(&store->instr);
    return merged;
  }

 private:
  nir_builder before_branch() const {
    return nir_builder_at(nir_before_cf_node(&branch_->cf_node));
  }

  // What each store's place knows, and `otherwise` on a way that has neither.
  nir_def* either(std::array<nir_def*, 2> values, nir_def* otherwise = nullptr) {
    nir_builder b = before_branch();
    const unsigned components = values[0]->num_components;
    nir_def* place = nir_decl_reg(&b, components, values[0]->bit_size, 0);
    // Or a loop would carry the value from its last turn.
    nir_store_reg(&b, otherwise ? otherwise : nir_undef(&b, components, values[0]->bit_size),
                  place);
    for (unsigned side = 0; side < 2; ++side) {
      b.cursor = nir_before_instr(&stores_.at(side)->instr);
      nir_store_reg(&b, values.at(side), place);
    }
    return nir_load_reg(&b_, place);
  }

  void hoist(nir_instr* instruction) const {
    const nir_cf_node* outer = &instruction->block->cf_node;
    while (outer && outer != &branch_->cf_node) outer = outer->parent;
    if (!outer) return;
    const auto hoist_source = [](nir_src* used, void* self) {
      static_cast<const MergedStore*>(self)->hoist(used->ssa->parent_instr);
      return true;
    };
    nir_foreach_src(instruction, hoist_source, const_cast<MergedStore*>(this));
    nir_instr_move(nir_before_cf_node(&branch_->cf_node), instruction);
  }

  // As much as possible is computed after the branch, where the address keeps its form.
  nir_def* joined(nir_scalar one, nir_scalar other, unsigned depth = 0) {
    constexpr unsigned deepest = 8;
    if (are_computed_alike(one, other)) {
      hoist(one.def->parent_instr);
      return value_of(&b_, one);
    }
    const unsigned count = shared_operands(one, other);
    unsigned differing = 0;
    for (unsigned index = 0; index < count; ++index) {
      differing += !are_computed_alike(operand(one, index), operand(other, index));
    }
    if (differing != 1 || depth == deepest) {
      nir_builder first = nir_builder_at(nir_before_instr(&stores_[0]->instr));
      nir_builder second = nir_builder_at(nir_before_instr(&stores_[1]->instr));
      return either({value_of(&first, one), value_of(&second, other)});
    }
    std::array<nir_def*, NIR_ALU_MAX_INPUTS> operands{};
    for (unsigned index = 0; index < count; ++index) {
      operands.at(index) = joined(operand(one, index), operand(other, index), depth + 1);
    }
    const nir_alu_instr* model = nir_instr_as_alu(one.def->parent_instr);
    nir_def* result = nir_build_alu_src_arr(&b_, model->op, operands.data());
    nir_instr_as_alu(result->parent_instr)->no_signed_wrap = model->no_signed_wrap;
    nir_instr_as_alu(result->parent_instr)->no_unsigned_wrap = model->no_unsigned_wrap;
    return result;
  }

  nir_if* branch_;
  std::array<nir_intrinsic_instr*, 2> stores_;
  nir_builder b_{};
};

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
    const Stores firsts = LastStores(&branch->then_list, variant_).found;
    const Stores seconds = LastStores(&branch->else_list, variant_).found;
    for (const bool same_place : {true, false}) {
      for (nir_intrinsic_instr* first : firsts) {
        for (nir_intrinsic_instr* second : seconds) {
          if (!can_merge(first, second, same_place)) continue;
          const bool scattered = scattered_.contains(&first->instr);
          const nir_intrinsic_instr* merged = MergedStore(branch, first, second).make();
          if (scattered) scattered_.insert(&merged->instr);
          return true;
        }
      }
    }
    return false;
  }

 private:
  // Two that go lane by lane anyway need not go to one place.
  bool can_merge(const nir_intrinsic_instr* first, const nir_intrinsic_instr* second,
                 bool same_place) const {
    const AccessInfo one = *access_of(first);
    const AccessInfo other = *access_of(second);
    if (one.space != other.space || one.bit_size != other.bit_size || one.base != other.base ||
        one.components != other.components ||
        nir_intrinsic_write_mask(first) != nir_intrinsic_write_mask(second) ||
        (nir_intrinsic_has_access(first) &&
         nir_intrinsic_access(first) != nir_intrinsic_access(second))) {
      return false;
    }
    if (same_place) return are_computed_alike(one.address, other.address);
    return scattered_.contains(&first->instr) && scattered_.contains(&second->instr) &&
           argument_of(one, variant_) == argument_of(other, variant_);
  }

  const Variant& variant_;
  llvm::DenseSet<const nir_instr*> scattered_;
};

bool side_has_store(exec_list* side) {
  foreach_list_typed(nir_cf_node, node, node, side) {
    const bool found = any_instruction(node, [](const nir_instr* instruction) {
      const auto access = access_of(instruction);
      return access && access->kind == AccessInfo::Kind::store;
    });
    if (found) return true;
  }
  return false;
}

}  // namespace

bool merge_stores(nir_shader* shader, const Variant& variant) {
  nir_function_impl* function = nir_shader_get_entrypoint(shader);
  // In the order of their ends, so that inner ones come first.
  std::vector<nir_if*> branches;
  nir_foreach_block(block, function) {
    nir_cf_node* before = nir_cf_node_prev(&block->cf_node);
    if (!before || before->type != nir_cf_node_if) continue;
    nir_if* branch = nir_cf_node_as_if(before);
    if (side_has_store(&branch->then_list) && side_has_store(&branch->else_list)) {
      branches.push_back(branch);
    }
  }
  if (branches.empty()) return false;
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
