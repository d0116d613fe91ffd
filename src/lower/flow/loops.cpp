// A loop is a strongly connected part of the graph. Once the edges back to its top are cut, what is
// left of it holds its inner loops.

#include <algorithm>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "lower/flow/graph.h"

namespace trefoil::lower::flow {
namespace {

// Code on the way out of a loop may move into it, if it has no more instructions than this. More
// would cost too much where work-items leave in different turns.
constexpr size_t longest_way_out = 24;

struct Cycle {
  std::vector<NodeId> members;  // The first is the top.
  std::unordered_set<NodeId> is_member;

  void add(NodeId node) {
    members.push_back(node);
    is_member.insert(node);
  }
};

// The loops of one function or one loop's body.
class Region {
 public:
  Region(Graph& graph, NodeId entry, bool within_irreducible)
      : graph_(graph),
        order_(reverse_postorder(graph, entry)),
        within_irreducible_(within_irreducible) {
    for (const NodeId node : order_) {
      ranks_.emplace(node, ranks_.size());
      for (const Edge edge : edges_from(node)) incoming_[graph_.target(edge)].push_back(edge);
    }
  }

  // The last comes first, since collapsing a loop changes the edges into what follows it.
  void collapse_all() {
    std::vector<Cycle> cycles = find_cycles();
    std::for_each(cycles.rbegin(), cycles.rend(), [this](Cycle& cycle) { collapse(cycle); });
  }

 private:
  std::vector<Edge> edges_from(NodeId node) const {
    std::vector<Edge> edges(graph_.nodes[node].successors.size());
    for (size_t index = 0; index < edges.size(); ++index) edges[index] = {node, index};
    return edges;
  }

  // Kosaraju's algorithm.
  std::vector<Cycle> find_cycles() {
    std::vector<Cycle> cycles;
    std::unordered_set<NodeId> seen;
    for (const NodeId top : order_) {
      if (!seen.insert(top).second) continue;
      Cycle cycle;
      cycle.add(top);
      for (size_t next = 0; next < cycle.members.size(); ++next) {
        for (const Edge edge : incoming_[cycle.members[next]]) {
          if (seen.insert(edge.from).second) cycle.add(edge.from);
        }
      }
      const auto goes_back = [&](Edge edge) { return cycle.is_member.contains(edge.from); };
      if (std::ranges::any_of(incoming_[top], goes_back)) cycles.push_back(std::move(cycle));
    }
    return cycles;
  }

  // Leads the edges to one node, from which each goes on to its own target. They then start at
  // new nodes, which note that target and are members if the old start was.
  NodeId funnel(std::vector<Edge>& edges, Cycle& cycle) {
    std::map<NodeId, uint64_t> values;
    for (const Edge edge : edges) values.emplace(graph_.target(edge), values.size());
    if (values.size() == 1) return values.begin()->first;

    const Selector variable = graph_.add_variable(values.size());
    std::vector<Case> cases;
    cases.reserve(values.size());
    for (const auto& [target, value] : values) cases.push_back({value, target});
    const NodeId choice = graph_.add_switch(variable, std::move(cases), std::nullopt);
    for (Edge& edge : edges) {
      const Assignment assignment{variable, values.at(graph_.target(edge))};
      const NodeId note = graph_.add({.assignment = assignment, .successors = {choice}});
      if (cycle.is_member.contains(edge.from)) cycle.add(note);
      graph_.target(edge) = note;
      edge = {note, 0};
    }
    return choice;
  }

  // Follows short straight code that only one edge leads to.
  std::vector<NodeId> way_out(NodeId first) {
    std::vector<NodeId> way{first};
    for (size_t size = 0; is_node(way.back()) && incoming_[way.back()].size() == 1;) {
      const Node& node = graph_.nodes[way.back()];
      size += node.size;
      if (node.successors.size() != 1 || node.converges || size > longest_way_out) break;
      way.push_back(node.successors[0]);
    }
    return way;
  }

  std::vector<Edge> exits_of(const Cycle& cycle) {
    std::vector<Edge> exits;
    for (const NodeId node : cycle.members) {
      for (const Edge edge : edges_from(node)) {
        if (!cycle.is_member.contains(graph_.target(edge))) exits.push_back(edge);
      }
    }
    return exits;
  }

  // In `if (found) { result = i; break; }` the assignment lies on no cycle. Taking it into the loop
  // saves a second choice after it.
  void take_in_ways_out(Cycle& cycle) {
    std::vector<std::vector<NodeId>> ways;
    std::unordered_map<NodeId, size_t> arrivals;
    for (const Edge edge : exits_of(cycle)) {
      ways.push_back(way_out(graph_.target(edge)));
      ++arrivals[ways.back().back()];
    }
    for (const std::vector<NodeId>& way : ways) {
      if (arrivals[way.back()] < 2) continue;
      std::for_each(way.begin(), way.end() - 1, [&](NodeId node) { cycle.add(node); });
    }
  }

  // The edges that start a turn: those from outside, and those back to the top. In a tangle, such
  // as a state machine, loops would nest about as deep as it has states, so there every edge that
  // goes backwards starts a turn. Work-items then no longer meet after an inner loop.
  std::vector<Edge> starts_of_turns(const Cycle& cycle, bool has_one_entry) {
    const auto converges = [this](NodeId node) { return graph_.nodes[node].converges; };
    const bool is_tangle =
        within_irreducible_ && !has_one_entry && std::ranges::none_of(cycle.members, converges);
    std::vector<Edge> edges;
    for (const NodeId node : cycle.members) {
      for (const Edge edge : incoming_[node]) {
        if (node == cycle.members[0] || !cycle.is_member.contains(edge.from) ||
            (is_tangle && ranks_.at(edge.from) >= ranks_.at(node))) {
          edges.push_back(edge);
        }
      }
    }
    return edges;
  }

  void collapse(Cycle& cycle) {
    const bool has_one_entry =
        std::all_of(cycle.members.begin() + 1, cycle.members.end(), [&](NodeId node) {
          return std::ranges::all_of(
              incoming_[node], [&](Edge edge) { return cycle.is_member.contains(edge.from); });
        });
    std::vector<Edge> starts = starts_of_turns(cycle, has_one_entry);
    const bool irreducible = within_irreducible_ || !has_one_entry;
    Node loop{.has_one_entry = has_one_entry};

    take_in_ways_out(cycle);
    std::vector<Edge> exits = exits_of(cycle);
    if (!exits.empty()) loop.successors = {funnel(exits, cycle)};
    for (const Edge edge : exits) graph_.target(edge) = leave_loop;

    const NodeId top = funnel(starts, cycle);
    loop.loop_body = top;
    const NodeId whole = graph_.add(std::move(loop));
    for (const Edge edge : starts) {
      graph_.target(edge) = cycle.is_member.contains(edge.from) ? done : whole;
    }
    Region(graph_, top, irreducible).collapse_all();
  }

  Graph& graph_;
  std::vector<NodeId> order_;
  bool within_irreducible_;
  std::unordered_map<NodeId, size_t> ranks_;
  std::unordered_map<NodeId, std::vector<Edge>> incoming_;
};

}  // namespace

void collapse_loops(Graph& graph) { Region(graph, 0, false).collapse_all(); }

}  // namespace trefoil::lower::flow
