#include "drivers/lanepipe/packs/find_packs.h"

#include <algorithm>
#include <bit>
#include <deque>
#include <map>

#include "drivers/lanepipe/instructions.h"
#include "llvm/ADT/DenseMap.h"

namespace trefoil::lanepipe {
namespace {

constexpr size_t most_members = 16;
// Matching is quadratic in these.
constexpr size_t most_users = 128;

bool is_phi(nir_scalar value) { return value.def->parent_instr->type == nir_instr_type_phi; }

// A minimum of two zeros is one or the other, by their order.
bool commutes(nir_op operation) {
  return (nir_op_infos[operation].algebraic_properties & NIR_OP_IS_2SRC_COMMUTATIVE) != 0 &&
         operation != nir_op_fmin && operation != nir_op_fmax;
}

void swap_operands(nir_scalar value) {
  nir_alu_instr* alu = nir_instr_as_alu(value.def->parent_instr);
  nir_def* first = alu->src[0].src.ssa;
  nir_src_rewrite(&alu->src[0].src, alu->src[1].src.ssa);
  nir_src_rewrite(&alu->src[1].src, first);
  std::swap(alu->src[0].swizzle[0], alu->src[1].swizzle[0]);
}

Scalars operands_of(nir_scalar value) {
  Scalars operands;
  if (is_phi(value)) {
    // Phis list their ways in any order.
    nir_phi_instr* phi = nir_instr_as_phi(value.def->parent_instr);
    llvm::SmallVector<nir_phi_src*, 4> ways;
    nir_foreach_phi_src(way, phi) ways.push_back(way);
    std::ranges::sort(ways, {}, [](const nir_phi_src* way) { return way->pred->index; });
    for (const nir_phi_src* way : ways) operands.push_back(source(way->src));
  } else {
    for_each_operand(value.def->parent_instr, [&](nir_scalar used) { operands.push_back(used); });
  }
  return operands;
}

bool same_operation(nir_scalar one, nir_scalar other) {
  const nir_instr* first = one.def->parent_instr;
  const nir_instr* second = other.def->parent_instr;
  if (first->type != second->type || one.def->bit_size != other.def->bit_size) return false;
  if (!nir_scalar_is_alu(one)) return true;
  return operation_of(one) == operation_of(other) &&
         operand(one, 0).def->bit_size == operand(other, 0).def->bit_size &&
         nir_instr_as_alu(first)->exact == nir_instr_as_alu(second)->exact &&
         nir_instr_as_alu(first)->fp_fast_math == nir_instr_as_alu(second)->fp_fast_math;
}

class Finder {
 public:
  Finder(nir_function_impl* function, const Shapes& shapes)
      : shapes_(shapes), users_(shapes.index().size()) {
    for_each_instruction(&function->cf_node, [this](nir_instr* each) { note(each); });
    // What is stored tells most, and what differs by lane gains most.
    std::stable_partition(loads_.begin(), loads_.end(), [&](size_t load) {
      return shapes[packs_[load].members[0]].has(by_lane);
    });
    grow();
    for (const size_t load : loads_) {
      offer_users(load);
      grow();
    }
    nir_foreach_block(block, function) {
      if (!nir_cf_node_prev(&block->cf_node)) seed_from_phis(block);
    }
  }

  Packs result() { return {packs_.begin(), packs_.end()}; }

 private:
  struct Place {
    size_t pack;
    int index;
  };

  void note(nir_instr* instruction) {
    nir_def* defined = nir_instr_def(instruction);
    if (const auto access = access_of(instruction)) {
      note_access(instruction, *access);
    } else if (defined && defined->num_components == 1 && !nir_scalar_is_intrinsic({defined, 0})) {
      for (const nir_scalar used : operands_of({defined, 0})) {
        auto& users = users_[shapes_.index()(used)];
        if (users.size() < most_users) users.push_back({defined, 0});
      }
    }
  }

  void note_access(nir_instr* instruction, const AccessInfo& access) {
    if ((access.space != Space::global && access.space != Space::shared) || access.coherent ||
        access.components == 1 || (access.components > 4 && access.components % 8 != 0)) {
      return;
    }
    const bool stores = access.kind == AccessInfo::Kind::store;
    Scalars members;
    for (unsigned index = 0; index < access.components; ++index) {
      members.push_back(stores ? source(nir_instr_as_intrinsic(instruction)->src[0], index)
                               : nir_scalar{nir_instr_def(instruction), index});
    }
    if (stores) {
      grow_up_.push_back(packs_.size());
      packs_.push_back({instruction, members});
    } else {
      loads_.push_back(add(members));
    }
  }

  size_t add(const Scalars& members) {
    for (size_t index = 0; index < members.size(); ++index) {
      places_[shapes_.index()(members[index])] = {packs_.size(), int(index)};
    }
    packs_.push_back({members[0].def->parent_instr, members});
    return packs_.size() - 1;
  }

  const Place* place_of(nir_scalar value) const {
    const auto found = places_.find(shapes_.index()(value));
    return found == places_.end() ? nullptr : &found->second;
  }

  bool may_join(nir_scalar value, const Scalars& members) const {
    const nir_scalar first = members.empty() ? value : members[0];
    const Shape& shape = shapes_[value];
    if ((!nir_scalar_is_alu(value) && !is_phi(value)) || place_of(value) ||
        shape.regular == shape.has(by_lane) || shape.varies != shapes_[first].varies ||
        value.def->parent_instr->block != first.def->parent_instr->block ||
        !same_operation(value, first)) {
      return false;
    }
    const Scalars operands = is_phi(value) ? Scalars{} : operands_of(value);
    return std::ranges::none_of(members, [&](nir_scalar member) {
      const auto is_member = [&](nir_scalar each) { return nir_scalar_equal(each, member); };
      return is_member(value) || std::ranges::any_of(operands, is_member);
    });
  }

  // How well `own` goes beside `model`, for a member `distance` places further on.
  int likeness(nir_scalar model, nir_scalar own, int distance) const {
    if (nir_scalar_equal(model, own)) return 4;
    const Place* first = place_of(model);
    const Place* second = place_of(own);
    if (first && second && first->pack == second->pack) {
      return second->index - first->index == distance ? 3 : 2;
    }
    return same_operation(model, own) ? 1 : 0;
  }

  int likeness(const Scalars& model, const Scalars& own, int distance) const {
    int total = 0;
    for (size_t index = 0; index < model.size(); ++index) {
      total += likeness(model[index], own[index], distance);
    }
    return total;
  }

  void align_operands(const Scalars& members) {
    if (!nir_scalar_is_alu(members[0]) || !commutes(operation_of(members[0]))) return;
    const Scalars model = operands_of(members[0]);
    for (size_t index = 1; index < members.size(); ++index) {
      Scalars own = operands_of(members[index]);
      const int straight = likeness(model, own, int(index));
      std::swap(own[0], own[1]);
      if (likeness(model, own, int(index)) > straight) swap_operands(members[index]);
    }
  }

  void try_pack(const Scalars& values) {
    Scalars members;
    for (const nir_scalar value : values) {
      if (!may_join(value, members)) return;
      members.push_back(value);
    }
    align_operands(members);
    const size_t pack = add(members);
    grow_up_.push_back(pack);
    offer_users(pack);
  }

  // The user of `value` that is most like `users[0]`, which has `model` among its operands.
  std::optional<nir_scalar> twin_user(nir_scalar model, nir_scalar value, const Scalars& users,
                                      int distance) const {
    const Scalars wanted = operands_of(users[0]);
    const auto is_model = [&](nir_scalar each) { return nir_scalar_equal(each, model); };
    const size_t side = std::ranges::find_if(wanted, is_model) - wanted.begin();
    std::optional<nir_scalar> best;
    int most = -1;
    for (const nir_scalar user : users_[shapes_.index()(value)]) {
      if (!may_join(user, users)) continue;
      Scalars own = operands_of(user);
      if (!nir_scalar_equal(own[side], value) && commutes(operation_of(user))) {
        std::swap(own[0], own[1]);
      }
      const int score = nir_scalar_equal(own[side], value) ? likeness(wanted, own, distance) : -1;
      if (score > most) {
        most = score;
        best = user;
      }
    }
    return best;
  }

  // For `count` members, `step` apart.
  void pack_with_twins(nir_scalar user, const Scalars& members, size_t count, size_t step) {
    if (!may_join(user, {})) return;
    Scalars users{user};
    while (users.size() < count) {
      const size_t distance = users.size() * step;
      const auto twin = twin_user(members[0], members[distance], users, int(distance));
      if (!twin) return;
      users.push_back(*twin);
    }
    try_pack(users);
  }

  // `user` has the pack's first member among its operands.
  void pack_user(nir_scalar user, size_t pack) {
    const Scalars& members = packs_[pack].members;
    const size_t size = members.size();
    pack_with_twins(user, members, size, 1);
    if (size == 4) pack_with_twins(user, members, 3, 1);
    // As in `v.lo + v.hi` and `v.even + v.odd`.
    const auto is_member = [&](nir_scalar used) {
      return place_of(used) && place_of(used)->pack == pack;
    };
    if (size < 4 || is_phi(user) || !std::ranges::all_of(operands_of(user), is_member)) return;
    pack_with_twins(user, members, size / 2, 1);
    pack_with_twins(user, members, size / 2, 2);
  }

  void offer_users(size_t pack) {
    for (const nir_scalar user : users_[shapes_.index()(packs_[pack].members[0])]) {
      grow_down_.emplace(user.def->parent_instr->index, std::pair{user, pack});
    }
  }

  // Operands are certain and users are a guess, so operands go first. Users go in the order of the
  // code, so that their other operands are packed by then.
  void grow() {
    while (!grow_up_.empty() || !grow_down_.empty()) {
      if (grow_up_.empty()) {
        const auto [user, pack] = grow_down_.extract(grow_down_.begin()).mapped();
        pack_user(user, pack);
        continue;
      }
      const Pack& pack = packs_[grow_up_.front()];
      grow_up_.pop_front();
      for (const Scalars& input : inputs_of(pack)) try_pack(input);
    }
  }

  // A vector that lives only in registers shows as a run of phis that a turn treats alike.
  void seed_from_phis(nir_block* header) {
    Scalars run;
    const auto end_run = [&] {
      run.resize(std::bit_floor(run.size()));
      if (run.size() >= 4) try_pack(run);
      grow();
      run.clear();
    };
    nir_foreach_phi(phi, header) {
      const nir_scalar value{&phi->def, 0};
      if (!run.empty() &&
          (run.size() == most_members || !may_join(value, run) ||
           !same_operation(operands_of(value).back(), operands_of(run[0]).back()))) {
        end_run();
      }
      if (may_join(value, run)) run.push_back(value);
    }
    end_run();
  }

  const Shapes& shapes_;
  std::vector<Scalars> users_;
  llvm::DenseMap<size_t, Place> places_;
  std::deque<Pack> packs_;
  std::vector<size_t> loads_;
  std::deque<size_t> grow_up_;
  std::multimap<uint32_t, std::pair<nir_scalar, size_t>> grow_down_;
};

}  // namespace

Packs find_packs(nir_function_impl* function, const Shapes& shapes) {
  return Finder(function, shapes).result();
}

}  // namespace trefoil::lanepipe
