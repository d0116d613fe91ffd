#include <algorithm>
#include <optional>
#include <queue>
#include <utility>

#include "drivers/lanepipe/packs/find_packs.h"
#include "llvm/ADT/DenseMap.h"

namespace trefoil::lanepipe {
namespace {

using Owners = llvm::DenseMap<const nir_instr*, Pack*>;

// Keeps the old order as far as it can. A pack waits until all its members are ready.
class Scheduler {
 public:
  Scheduler(nir_block* block, const Owners& owners) {
    nir_foreach_instr(instruction, block) {
      if (instruction->type == nir_instr_type_phi || instruction->type == nir_instr_type_jump) {
        continue;
      }
      places_[instruction] = nodes_.size();
      nodes_.push_back({instruction, owners.lookup(instruction)});
    }
    std::optional<size_t> last_effect;
    for (size_t place = 0; place < nodes_.size(); ++place) {
      nir_instr* instruction = nodes_[place].instruction;
      link_operands(place);
      if (instruction->type != nir_instr_type_intrinsic && instruction->type != nir_instr_type_call)
        continue;
      if (last_effect) link(*last_effect, place);
      last_effect = place;
    }
  }

  std::vector<nir_instr*> run() {
    for (size_t place = 0; place < nodes_.size(); ++place) {
      if (nodes_[place].waits_for == 0) offer(place);
    }
    for (size_t oldest = 0; order_.size() < nodes_.size();) {
      while (nodes_[oldest].done) ++oldest;
      if (ready_.empty()) dissolve(*nodes_[oldest].pack);
      const size_t place = ready_.top();
      ready_.pop();
      if (const Pack* pack = nodes_[place].pack) {
        for (const nir_scalar member : pack->members) take(place_of(member));
      } else {
        take(place);
      }
    }
    return order_;
  }

 private:
  struct Node {
    nir_instr* instruction;
    Pack* pack;
    llvm::SmallVector<size_t, 2> users;
    unsigned waits_for = 0;
    bool done = false;
  };

  size_t place_of(nir_scalar member) const { return places_.lookup(member.def->parent_instr); }

  void link(size_t from, size_t to) {
    nodes_[from].users.push_back(to);
    ++nodes_[to].waits_for;
  }

  void link_operands(size_t place) {
    llvm::SmallVector<const nir_instr*, 4> makers;
    const auto note = [](nir_src* used, void* found) {
      static_cast<decltype(makers)*>(found)->push_back(used->ssa->parent_instr);
      return true;
    };
    nir_foreach_src(nodes_[place].instruction, note, &makers);
    for (const nir_instr* maker : makers) {
      if (places_.count(maker)) link(places_.lookup(maker), place);
    }
  }

  void offer(size_t place) {
    if (const Pack* pack = nodes_[place].pack) {
      if (++members_ready_[pack] < pack->members.size()) return;
      for (const nir_scalar member : pack->members) place = std::min(place, place_of(member));
    }
    ready_.push(place);
  }

  void take(size_t place) {
    nodes_[place].done = true;
    order_.push_back(nodes_[place].instruction);
    for (const size_t user : nodes_[place].users) {
      if (--nodes_[user].waits_for == 0) offer(user);
    }
  }

  void dissolve(Pack& pack) {
    for (const nir_scalar member : std::exchange(pack.members, {})) {
      Node& node = nodes_[place_of(member)];
      node.pack = nullptr;
      if (node.waits_for == 0) offer(place_of(member));
    }
  }

  std::vector<Node> nodes_;
  llvm::DenseMap<const nir_instr*, size_t> places_;
  llvm::DenseMap<const Pack*, size_t> members_ready_;
  std::priority_queue<size_t, std::vector<size_t>, std::greater<>> ready_;
  std::vector<nir_instr*> order_;
};

}  // namespace

void schedule_packs(nir_function_impl* function, Packs& packs) {
  Owners owners;
  for (Pack& pack : packs) {
    if (pack.leader->type != nir_instr_type_alu) continue;
    for (const nir_scalar member : pack.members) owners[member.def->parent_instr] = &pack;
  }
  nir_foreach_block(block, function) {
    nir_cursor end = nir_after_phis(block);
    for (nir_instr* instruction : Scheduler(block, owners).run()) {
      nir_instr_move(end, instruction);
      end = nir_after_instr(instruction);
    }
  }
  std::erase_if(packs, [](const Pack& pack) { return pack.members.empty(); });
}

}  // namespace trefoil::lanepipe
