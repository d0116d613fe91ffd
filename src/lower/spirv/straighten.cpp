#include "lower/spirv/straighten.h"

#include <algorithm>
#include <array>
#include <map>
#include <unordered_map>
#include <utility>

namespace trefoil::lower {
namespace {

using flow::NodeId;

// What a call counts for in a block's size.
constexpr size_t size_of_call = 100;

bool is_terminator(SpvOp opcode) { return opcode >= SpvOpBranch && opcode <= SpvOpUnreachable; }

// A phi becomes a variable, which is written on each edge and read at once.
struct Phi {
  Instruction instruction;
  Id variable = 0;
};

struct SpirvBlock {
  Id label = 0;
  std::vector<Phi> phis;
  std::vector<Instruction> code;
  std::optional<Instruction> terminator;
  // Pairs of a phi's variable and its value, by the block that the edge leads to.
  std::map<NodeId, std::vector<std::array<Id, 2>>> copies;
  std::vector<NodeId> predecessors;
  std::vector<NodeId> dominated;  // Immediately.
};

// A block's number is also that of its node.
class Straightener {
 public:
  Straightener(Slice& slice, Instruction first_label) : slice_(slice), module_(slice.module()) {
    for (Instruction next = first_label; next.opcode() != SpvOpFunctionEnd; next = next.next()) {
      read(next);
    }
    graph_.nodes.resize(blocks_.size());
  }

  flow::Graph write(Id result_type) && {
    slice_.emit(SpvOpLabel, std::array{blocks_[0].label});
    if (module_.definition(result_type).opcode() != SpvOpTypeVoid) {
      result_ = slice_.add_variable(result_type);
    }
    const std::vector<NodeId> order = find_order();
    declare_phis(order, find_dominators(order));
    for (const NodeId block : order) write_block(block);
    if (result_ == 0) {
      slice_.emit(SpvOpReturn, {});
    } else {
      const Id value = slice_.new_id();
      slice_.emit(SpvOpLoad, std::array{result_type, value, result_});
      slice_.emit(SpvOpReturnValue, std::array{value});
    }
    return std::move(graph_);
  }

 private:
  void read(Instruction instruction) {
    switch (const SpvOp opcode = instruction.opcode()) {
      case SpvOpLabel:
        numbers_[instruction[1]] = blocks_.size();
        blocks_.push_back({.label = instruction[1]});
        break;
      case SpvOpPhi: blocks_.back().phis.push_back({instruction}); break;
      case SpvOpLoopMerge:
      case SpvOpSelectionMerge: break;
      default:
        if (is_terminator(opcode)) {
          blocks_.back().terminator = instruction;
        } else {
          blocks_.back().code.push_back(instruction);
        }
    }
  }

  // The last is taken when no other matches, so its value means nothing.
  std::vector<flow::Case> cases_of(NodeId block) const {
    const Instruction branch = blocks_[block].terminator.value();
    const auto target = [&](size_t word) { return numbers_.at(branch[word]); };
    if (branch.opcode() == SpvOpBranch) return {{0, target(1)}};
    if (branch.opcode() == SpvOpBranchConditional) return {{1, target(2)}, {0, target(3)}};
    if (branch.opcode() != SpvOpSwitch) return {};
    const uint32_t bit_size = module_.type_of(branch[1])[2];
    const size_t words = bit_size > 32 ? 2 : 1;
    std::vector<flow::Case> cases;
    for (size_t at = 3; at + words < branch.size(); at += words + 1) {
      const uint64_t value = branch[at] | (words == 2 ? uint64_t{branch[at + 1]} << 32 : 0);
      cases.push_back({value & ~uint64_t{0} >> (64 - bit_size), target(at + words)});
    }
    cases.push_back({0, target(2)});
    return cases;
  }

  // Each block comes after those that dominate it, so each value comes before its uses.
  std::vector<NodeId> find_order() {
    for (NodeId block = 0; block < blocks_.size(); ++block) {
      for (const flow::Case& next : cases_of(block)) {
        graph_.nodes[block].successors.push_back(next.target);
      }
    }
    std::vector<NodeId> order = flow::reverse_postorder(graph_, 0);
    for (const NodeId block : order) {
      for (const NodeId next : graph_.nodes[block].successors) {
        blocks_[next].predecessors.push_back(block);
      }
    }
    return order;
  }

  // By Cooper, Harvey and Kennedy's method. Returns whether each loop has just one entry.
  bool find_dominators(const std::vector<NodeId>& order) {
    std::vector<size_t> ranks(blocks_.size());
    for (size_t rank = 0; rank < order.size(); ++rank) ranks[order[rank]] = rank;
    std::vector<NodeId> dominators(blocks_.size(), flow::done);
    dominators[0] = 0;
    const auto common = [&](NodeId first, NodeId second) {
      while (first != second) {
        NodeId& later = ranks[first] > ranks[second] ? first : second;
        later = dominators[later];
      }
      return first;
    };
    for (bool changed = true; std::exchange(changed, false);) {
      for (const NodeId block : std::span(order).subspan(1)) {
        NodeId found = flow::done;
        for (const NodeId before : blocks_[block].predecessors) {
          if (dominators[before] == flow::done) continue;
          found = found == flow::done ? before : common(found, before);
        }
        changed |= std::exchange(dominators[block], found) != found;
      }
    }
    bool reducible = true;
    for (const NodeId block : std::span(order).subspan(1)) {
      blocks_[dominators[block]].dominated.push_back(block);
      for (const NodeId before : blocks_[block].predecessors) {
        reducible &= ranks[before] < ranks[block] || common(before, block) == block;
      }
    }
    return reducible;
  }

  // In a loop with several entries every variable would seem to be live in all of it. Since each is
  // live on one edge only, there the blocks share theirs.
  void declare_phis(const std::vector<NodeId>& order, bool reducible) {
    std::unordered_map<Id, std::vector<Id>> variables;  // By type.
    for (const NodeId block : order) {
      if (reducible) variables.clear();
      std::unordered_map<Id, size_t> taken;
      for (auto& [phi, variable] : blocks_[block].phis) {
        std::vector<Id>& alike = variables[phi.result_type()];
        const size_t index = taken[phi.result_type()]++;
        if (index == alike.size()) alike.push_back(slice_.add_variable(phi.result_type()));
        variable = alike[index];
        for (size_t at = 3; at + 1 < phi.size(); at += 2) {
          blocks_[numbers_.at(phi[at + 1])].copies[block].push_back({variable, phi[at]});
        }
      }
    }
  }

  // Without this, a guard would make an old value seem to live on into the next turn of a loop.
  void forget_phis(NodeId block) {
    for (const auto& [phi, variable] : blocks_[block].phis) {
      const Id undefined = slice_.new_id();
      slice_.emit(SpvOpUndef, std::array{phi.result_type(), undefined});
      slice_.emit(SpvOpStore, std::array{variable, undefined});
    }
  }

  size_t end_block(Id selector = 0) {
    slice_.end_block(selector);
    return written_++;
  }

  // Returns the node that the edge leads to, which first sets the target's phis.
  NodeId write_edge(const SpirvBlock& from, NodeId to) {
    const auto copies = from.copies.find(to);
    if (copies == from.copies.end()) return to;
    for (const std::array<Id, 2>& copy : copies->second) slice_.emit(SpvOpStore, copy);
    return graph_.add({.block = end_block(), .successors = {to}});
  }

  void write_block(NodeId number) {
    const SpirvBlock& block = blocks_[number];
    flow::Node node{.successors = {flow::done}};
    for (const auto& [phi, variable] : block.phis) {
      slice_.emit(SpvOpLoad, std::array{phi.result_type(), phi.result(), variable});
    }
    for (const Instruction instruction : block.code) {
      slice_.copy(instruction);
      if (is_line(instruction)) continue;
      node.size += instruction.opcode() == SpvOpFunctionCall ? size_of_call : 1;
      node.converges |= slice_.converges(instruction);
    }
    for (const NodeId dominated : block.dominated) forget_phis(dominated);

    const Instruction terminator = block.terminator.value();
    if (terminator.opcode() == SpvOpReturnValue) {
      slice_.emit(SpvOpStore, std::array{result_, terminator[1]});
    }
    std::vector<flow::Case> cases = cases_of(number);
    const size_t written = end_block(cases.size() > 1 ? terminator[1] : 0);
    node.block = written;
    std::map<NodeId, NodeId> edges;
    for (flow::Case& next : cases) {
      if (!edges.contains(next.target)) edges[next.target] = write_edge(block, next.target);
      next.target = edges[next.target];
    }
    if (!cases.empty()) {
      const NodeId otherwise = cases.back().target;
      node.successors = {graph_.add_switch({.index = written}, std::move(cases), otherwise)};
    }
    graph_.nodes[number] = std::move(node);
  }

  Slice& slice_;
  const spirv::ModuleIndex& module_;
  std::vector<SpirvBlock> blocks_;
  std::unordered_map<Id, NodeId> numbers_;  // By label.
  flow::Graph graph_;
  Id result_ = 0;  // The variable that holds what is returned.
  size_t written_ = 0;
};

}  // namespace

flow::Graph straighten(Slice& slice, Instruction function, Instruction first_label) {
  return Straightener(slice, first_label).write(function.result_type());
}

}  // namespace trefoil::lower
