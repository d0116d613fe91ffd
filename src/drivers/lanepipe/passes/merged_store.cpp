#include "drivers/lanepipe/passes/merged_store.h"

#include <algorithm>
#include <array>

#include "drivers/lanepipe/instructions.h"
#include "drivers/lanepipe/passes/loops.h"
#include "drivers/lanepipe/passes/rewrite.h"
#include "nir/positions.h"

namespace trefoil::lanepipe {
namespace {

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

bool are_alike(nir_scalar one, nir_scalar other, unsigned& steps) {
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
    return !first ||
           (first->space == second->space && are_alike(first->address, second->address, steps));
  }
  const unsigned operands = shared_operands(one, other);
  for (unsigned index = 0; index < operands; ++index) {
    if (!are_alike(operand(one, index), operand(other, index), steps)) return false;
  }
  return operands != 0;
}

// For an operation on scalars.
void bypass_vectors(nir_alu_instr* alu) {
  for (unsigned index = 0; index < nir_op_infos[alu->op].num_inputs; ++index) {
    const nir_scalar used = operand(alu, index);
    nir_src_rewrite(&alu->src[index].src, used.def);
    alu->src[index].swizzle[0] = uint8_t(used.comp);
  }
}

class MergedStore {
 public:
  MergedStore(nir_if* branch, nir_intrinsic_instr* first, nir_intrinsic_instr* second)
      : branch_(branch), stores_{first, second}, first_is_before_(!is_inside(&first->instr)) {}

  nir_intrinsic_instr* make() {
    const bool always = first_is_before_ || std::ranges::all_of(stores_, [&](const auto* store) {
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
    if (!first_is_before_) {
      nir_store_reg(&b, otherwise ? otherwise : nir_undef(&b, components, values[0]->bit_size),
                    place);
    }
    for (unsigned side = 0; side < 2; ++side) {
      b.cursor = nir_before_instr(&stores_.at(side)->instr);
      nir_store_reg(&b, values.at(side), place);
    }
    return nir_load_reg(&b_, place);
  }

  bool is_inside(const nir_instr* instruction) const {
    const nir_cf_node* outer = &instruction->block->cf_node;
    while (outer && outer != &branch_->cf_node) outer = outer->parent;
    return outer != nullptr;
  }

  void hoist(nir_instr* instruction) const {
    if (!is_inside(instruction)) return;
    // Only the component that is used is known to be free to move. Another may be a load or a phi.
    if (instruction->type == nir_instr_type_alu) bypass_vectors(nir_instr_as_alu(instruction));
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
  bool first_is_before_;
  nir_builder b_{};
};

}  // namespace

bool are_computed_alike(nir_scalar one, nir_scalar other) {
  unsigned steps = 0;
  return are_alike(one, other, steps);
}

nir_intrinsic_instr* store_after(nir_if* branch, nir_intrinsic_instr* first,
                                 nir_intrinsic_instr* second) {
  return MergedStore(branch, first, second).make();
}

}  // namespace trefoil::lanepipe
