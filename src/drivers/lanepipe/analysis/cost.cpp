#include "drivers/lanepipe/analysis/cost.h"

#include <algorithm>
#include <map>
#include <vector>

#include "drivers/lanepipe/instructions.h"
#include "llvm/ADT/MapVector.h"

namespace trefoil::lanepipe {
namespace {

// With more values than this alive, one part fills the registers anyway.
constexpr size_t most_tracked = 64;

class Counter {
 public:
  Counter(nir_function_impl* function, const Shapes& shapes)
      : shapes_(shapes), last_use_(shapes.index().size()), folded_(shapes.index().size()) {
    for_each_instruction(&function->cf_node, [this](nir_instr* each) { find_uses(each); });
    for_each_instruction(&function->cf_node, [this](nir_instr* each) { count(each); });
  }

  Cost result() {
    const double narrow = work_[8] + work_[16];
    if (work_[64] > 2 * (work_[32] + narrow)) {
      cost_.element_bits = 64;
    } else if (narrow > 2 * (work_[32] + work_[64])) {
      cost_.element_bits = work_[8] > work_[16] ? 8 : 16;
    }
    cost_.live_bits /= std::max(total_weight_, 1.0);
    double path = 0;
    for (const auto& [block, depth] : deepest_) path += weight(block) * depth;
    cost_.parallelism = total_weight_ / std::max(path, 1.0);
    return cost_;
  }

 private:
  // A value from outside a loop does not count in it, since it can be a memory operand.
  void use(nir_scalar value, const nir_block* block, uint32_t place) {
    if (loop_of(&block->cf_node) != loop_of(&value.def->parent_instr->block->cf_node)) return;
    uint32_t& last = last_use_[shapes_.index()(value)];
    last = std::max(last, place);
  }

  // The wide end of an address becomes part of the access, and no vector.
  void fold(nir_scalar value) {
    const nir_op operation = operation_of(value);
    const bool widens = operation == nir_op_i2i64 || operation == nir_op_u2u64;
    if (value.def->bit_size != 64 || folded_[shapes_.index()(value)] ||
        (!widens && operation != nir_op_iadd && operation != nir_op_ishl &&
         operation != nir_op_imul)) {
      return;
    }
    folded_[shapes_.index()(value)] = true;
    if (!widens) fold(operand(value, shapes_[operand(value, 0)].has(by_lane) ? 0 : 1));
  }

  void find_uses(nir_instr* instruction) {
    if (instruction->type == nir_instr_type_phi) {
      nir_foreach_phi_src(incoming, nir_instr_as_phi(instruction)) {
        use(source(incoming->src), incoming->pred, incoming->pred->end_ip);
      }
      return;
    }
    for_each_operand(instruction,
                     [&](nir_scalar value) { use(value, instruction->block, instruction->index); });
    if (const auto access = access_of(instruction)) fold(access->address);
  }

  // A loop that lanes leave one by one also keeps its mask, and what those who left take with them.
  unsigned divergence_bits(nir_loop* loop) const {
    if (!loop || (shapes_.exits(loop).breaks & by_lane) == 0) return 0;
    unsigned bits = 32;
    nir_foreach_phi(phi, nir_cf_node_as_block(nir_cf_node_next(&loop->cf_node))) bits +=
        phi->def.bit_size;
    return bits;
  }

  void note_depth(nir_def* value) {
    nir_instr* instruction = value->parent_instr;
    // Loads from regular addresses run ahead.
    if (const auto access = access_of(instruction); access && shapes_[access->address].regular) {
      return;
    }
    unsigned depth = 0;
    for_each_operand(instruction, [&](nir_scalar used) {
      if (used.def->parent_instr->block != instruction->block) return;
      depth = std::max(depth, depths_.lookup(used.def));
    });
    depths_[value] = depth + 1;
    deepest_[instruction->block] = std::max(deepest_[instruction->block], depth + 1);
  }

  void count(nir_instr* instruction) {
    std::erase_if(alive_, [&](auto& value) { return value.first <= instruction->index; });
    nir_def* defined = nir_instr_def(instruction);
    // A store deep in branches is likely masked, and then comes in several forms.
    const nir_cf_node* outer = instruction->block->cf_node.parent;
    if (!defined && access_of(instruction) && outer->type == nir_cf_node_if &&
        outer->parent->type == nir_cf_node_if) {
      cost_.instructions += 16;
    }
    if (!defined || shapes_[{defined, 0}].regular || folded_[shapes_.index()({defined, 0})]) return;
    const double turns = weight(instruction->block);
    unsigned bits = defined->bit_size == 1 ? 32 : defined->bit_size;
    if (const auto access = access_of(instruction)) {
      if (access->space == Space::scratch || access->bytes() >= 4) bits = std::max(bits, 32U);
      cost_.own_streams |= turns > 1 && access->space == Space::global && access->components > 4;
    } else if (instruction->type == nir_instr_type_alu) {
      const unsigned input = operand(nir_instr_as_alu(instruction), 0).def->bit_size;
      bits = defined->bit_size == 1 ? input : std::max(input, bits);
    }
    // A wide load's values are made as they are needed.
    for (unsigned component = 0; component < std::min<unsigned>(defined->num_components, 4);
         ++component) {
      if (alive_.size() < most_tracked)
        alive_.emplace_back(last_use_[shapes_.index()({defined, component})], bits);
    }
    if (instruction->type == nir_instr_type_phi) return;
    // A gather takes a few instructions for each lane.
    const auto access = access_of(instruction);
    cost_.instructions += access && !shapes_[access->address].regular ? 16 : 1;
    note_depth(defined);
    cost_.loops |= turns > 1;
    work_[bits] += turns;
    total_weight_ += turns;
    cost_.live_bits += turns * divergence_bits(loop_of(&instruction->block->cf_node));
    for (const auto& value : alive_) cost_.live_bits += turns * value.second;
  }

  const Shapes& shapes_;
  std::vector<uint32_t> last_use_;
  std::vector<bool> folded_;
  std::vector<std::pair<uint32_t, unsigned>> alive_;  // Each value's last use, and its bits.
  std::map<unsigned, double> work_;
  llvm::DenseMap<const nir_def*, unsigned> depths_;  // The longest chain to each, within its block.
  llvm::MapVector<const nir_block*, unsigned> deepest_;
  double total_weight_ = 0;
  Cost cost_;
};

}  // namespace

double weight(const nir_block* block) {
  double turns = 1;
  for (const nir_loop* loop = loop_of(&block->cf_node); loop; loop = loop_of(&loop->cf_node)) {
    turns *= 16;
  }
  return turns;
}

Cost estimate_cost(nir_function_impl* function, const Shapes& shapes) {
  return Counter(function, shapes).result();
}

}  // namespace trefoil::lanepipe
