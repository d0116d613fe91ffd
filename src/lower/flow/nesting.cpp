// Without its loops a graph has no cycle, and its dominator tree gives the nesting. A node that one
// edge leads to goes where that edge is. A node where edges join goes after its dominator's branch,
// and behind a guard if some path from there must pass it by.

#include <algorithm>
#include <unordered_map>
#include <utility>
#include <variant>

#include "lower/flow/graph.h"

namespace trefoil::lower::flow {
namespace {

// Compilers take time for each level round each instruction. What would lie deeper than this, such
// as the rest of a long `else if` chain, starts again at the top behind a guard.
constexpr size_t deepest_nesting = 12;
// More guards after one branch share a number, which is cheaper to keep but harder to see through.
constexpr size_t most_flags = 4;

class Nesting {
 public:
  Nesting(Graph& graph, NodeId entry) : graph_(graph) {
    for (const NodeId node : reverse_postorder(graph, entry)) {
      ranks_.emplace(node, places_.size());
      places_.push_back({.node = node});
    }
    arrange();
    if (mark_too_deep()) arrange();
    choose_guards();
  }

  void write(std::vector<FlowStep>& steps) {
    // A function can have thousands of nodes in a row, which is too many to recurse on.
    for (std::vector<Work> pending{Rank{0}}; !pending.empty();) {
      Work work = std::move(pending.back());
      pending.pop_back();
      if (FlowStep* step = std::get_if<FlowStep>(&work)) {
        steps.push_back(std::move(*step));
        continue;
      }
      const TreeNode& place = places_[std::get<Rank>(work)];
      write_own(place, steps);
      const std::vector<Work> rest = what_follows(place);
      pending.insert(pending.end(), rest.rbegin(), rest.rend());
    }
  }

 private:
  using Rank = size_t;  // In reverse postorder, so each edge goes to a higher one.
  using Work = std::variant<FlowStep, Rank>;

  struct TreeNode {
    NodeId node = 0;
    bool is_too_deep = false;
    Rank owner = 0;
    size_t arrivals = 0;
    std::vector<Rank> children;  // Those in its branches, then those that join.
    bool is_guarded = false;
    Assignment arrival;               // What lets it pass its guard.
    std::vector<Selector> variables;  // Of its children's guards.

    bool joins() const { return is_too_deep || arrivals > 1; }
  };

  const std::vector<NodeId>& successors(const TreeNode& place) const {
    return graph_.nodes[place.node].successors;
  }

  Rank common_owner(Rank first, Rank second) const {
    while (first != second) {
      Rank& later = first > second ? first : second;
      later = places_[later].owner;
    }
    return first;
  }

  void arrange() {
    for (TreeNode& place : places_) place = {.node = place.node, .is_too_deep = place.is_too_deep};
    for (Rank rank = 0; rank < places_.size(); ++rank) {
      if (rank != 0) places_[places_[rank].owner].children.push_back(rank);
      for (const NodeId successor : successors(places_[rank])) {
        if (!is_node(successor)) continue;
        TreeNode& next = places_[ranks_.at(successor)];
        const bool is_first = next.arrivals++ == 0;
        if (!next.is_too_deep) next.owner = is_first ? rank : common_owner(next.owner, rank);
      }
    }
    for (TreeNode& place : places_) {
      std::stable_partition(place.children.begin(), place.children.end(),
                            [this](Rank child) { return !places_[child].joins(); });
    }
    find_guarded();
  }

  // Where each place comes in the code, if its children follow it in their order.
  std::vector<size_t> positions() const {
    std::vector<size_t> sizes(places_.size(), 1);
    for (Rank rank = places_.size() - 1; rank > 0; --rank)
      sizes[places_[rank].owner] += sizes[rank];
    std::vector<size_t> found(places_.size());
    for (Rank rank = 0; rank < places_.size(); ++rank) {
      size_t next = found[rank] + 1;
      for (const Rank child : places_[rank].children) {
        found[child] = std::exchange(next, next + sizes[child]);
      }
    }
    return found;
  }

  void find_guarded() {
    const std::vector<size_t> position = positions();
    std::vector<size_t> furthest(places_.size());  // That an edge from its code leads to.
    for (Rank rank = places_.size(); rank-- > 0;) {
      size_t& reach = furthest[rank];
      for (const NodeId successor : successors(places_[rank])) {
        if (successor == leave_loop) continue;
        reach = std::max(reach, successor == done ? done : position[ranks_.at(successor)]);
      }
      for (const Rank child : places_[rank].children) {
        places_[child].is_guarded = places_[child].joins() && reach > position[child];
        reach = std::max(reach, furthest[child]);
      }
    }
  }

  bool only_leaves(NodeId node) const {
    while (is_node(node) && !places_[ranks_.at(node)].joins() &&
           graph_.nodes[node].successors.size() == 1) {
      node = graph_.nodes[node].successors[0];
    }
    return node == leave_loop;
  }

  // The other side of such a branch can follow it, which is also how NIR knows a loop's exits.
  std::optional<size_t> side_that_leaves(const TreeNode& place) const {
    const std::vector<NodeId>& sides = successors(place);
    for (size_t side = 0; side < sides.size(); ++side) {
      if (only_leaves(sides[side])) return side;
    }
    return std::nullopt;
  }

  bool mark_too_deep() {
    bool marked = false;
    std::vector<size_t> depths(places_.size());
    for (Rank rank = 1; rank < places_.size(); ++rank) {
      TreeNode& place = places_[rank];
      const TreeNode& owner = places_[place.owner];
      // Halving a switch cannot go deep.
      const bool halves = graph_.nodes[owner.node].test.limit.has_value();
      const bool nests = place.joins()
                             ? place.is_guarded
                             : successors(owner).size() == 2 && !side_that_leaves(owner) && !halves;
      depths[rank] = depths[place.owner] + (nests ? 1 : 0);
      // Moving straight code would only add a guard.
      if (depths[rank] <= deepest_nesting || successors(place).size() < 2) continue;
      marked = place.is_too_deep = true;
      depths[rank] = 1;
    }
    return marked;
  }

  void choose_guards() {
    for (TreeNode& place : places_) {
      std::vector<Rank> guarded = place.children;
      std::erase_if(guarded, [this](Rank child) { return !places_[child].is_guarded; });
      const bool share = guarded.size() > most_flags;
      for (size_t index = 0; index < guarded.size(); ++index) {
        if (!share || index == 0) {
          place.variables.push_back(graph_.add_variable(share ? guarded.size() + 1 : 2));
        }
        places_[guarded[index]].arrival = {place.variables.back(), share ? index + 1 : 1};
      }
    }
  }

  void write_own(const TreeNode& place, std::vector<FlowStep>& steps) {
    const Node& node = graph_.nodes[place.node];
    if (node.block) steps.push_back({.kind = FlowStep::Kind::block, .block = *node.block});
    if (node.assignment) {
      steps.push_back({.kind = FlowStep::Kind::assign, .assignment = *node.assignment});
    }
    if (node.loop_body) {
      steps.push_back({.kind = FlowStep::Kind::begin_loop, .has_one_entry = node.has_one_entry});
      Nesting(graph_, *node.loop_body).write(steps);
      steps.push_back({FlowStep::Kind::end_loop});
    }
    for (const Selector variable : place.variables) {
      steps.push_back({.kind = FlowStep::Kind::assign, .assignment = {variable, 0}});
    }
  }

  void go_to(NodeId node, std::vector<Work>& work) const {
    if (node == leave_loop) work.emplace_back(FlowStep{FlowStep::Kind::leave});
    if (!is_node(node)) return;
    const TreeNode& place = places_[ranks_.at(node)];
    if (!place.joins()) work.emplace_back(ranks_.at(node));
    if (place.is_guarded) {
      work.emplace_back(FlowStep{.kind = FlowStep::Kind::assign, .assignment = place.arrival});
    }
  }

  std::vector<Work> what_follows(const TreeNode& place) const {
    std::vector<Work> work;
    const std::vector<NodeId>& sides = successors(place);
    if (sides.size() == 1) go_to(sides[0], work);
    if (sides.size() == 2) {
      const std::optional<size_t> leaving = side_that_leaves(place);
      work.emplace_back(
          FlowStep{.kind = FlowStep::Kind::begin_if, .test = graph_.nodes[place.node].test});
      if (leaving != 1) go_to(sides[0], work);
      work.emplace_back(FlowStep{FlowStep::Kind::begin_else});
      if (leaving != 0) go_to(sides[1], work);
      work.emplace_back(FlowStep{FlowStep::Kind::end_if});
      if (leaving) go_to(sides[1 - *leaving], work);
    }
    for (const Rank rank : place.children) {
      const TreeNode& child = places_[rank];
      if (child.is_guarded) {
        work.emplace_back(FlowStep{.kind = FlowStep::Kind::begin_if,
                                   .test = {child.arrival.variable, {child.arrival.value}}});
      }
      if (child.joins()) work.emplace_back(rank);
      if (child.is_guarded) work.emplace_back(FlowStep{FlowStep::Kind::end_if});
    }
    return work;
  }

  Graph& graph_;
  std::vector<TreeNode> places_;
  std::unordered_map<NodeId, Rank> ranks_;
};

}  // namespace

std::vector<FlowStep> structure(Graph graph) {
  collapse_loops(graph);
  std::vector<FlowStep> steps;
  Nesting(graph, 0).write(steps);
  return steps;
}

}  // namespace trefoil::lower::flow
