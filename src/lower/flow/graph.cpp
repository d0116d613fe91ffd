#include "lower/flow/graph.h"

#include <algorithm>
#include <span>
#include <unordered_set>
#include <utility>

namespace trefoil::lower::flow {
namespace {

// A switch with more targets than the first is halved by value, until it has at most the second.
constexpr size_t longest_chain = 8;
constexpr size_t longest_leaf = 3;

NodeId add_choice(Graph& graph, Selector selector, std::span<const Case> cases,
                  std::optional<NodeId> otherwise, size_t most_targets) {
  std::vector<std::pair<NodeId, std::vector<uint64_t>>> targets;
  for (const auto& [value, target] : cases) {
    auto known = std::ranges::find(targets, target, [](const auto& entry) { return entry.first; });
    if (known == targets.end()) known = targets.insert(known, {target, {}});
    known->second.push_back(value);
    if (targets.size() <= most_targets) continue;

    const size_t half = cases.size() / 2;
    const NodeId low = add_choice(graph, selector, cases.first(half), otherwise, longest_leaf);
    const NodeId high = add_choice(graph, selector, cases.subspan(half), otherwise, longest_leaf);
    return graph.add({.successors = {low, high}, .test = {selector, {}, cases[half].value}});
  }
  for (auto entry = targets.rbegin(); entry != targets.rend(); ++entry) {
    otherwise = otherwise ? graph.add({.successors = {entry->first, *otherwise},
                                       .test = {selector, std::move(entry->second)}})
                          : entry->first;
  }
  return otherwise.value();
}

}  // namespace

NodeId Graph::add(Node node) {
  nodes.push_back(std::move(node));
  return nodes.size() - 1;
}

Selector Graph::add_variable(size_t values) {
  return {values <= 2 ? Selector::Kind::flag : Selector::Kind::number, variable_count++};
}

NodeId Graph::add_switch(Selector selector, std::vector<Case> cases,
                         std::optional<NodeId> otherwise) {
  std::erase_if(cases, [&](const Case& entry) { return entry.target == otherwise; });
  std::ranges::stable_sort(cases, {}, &Case::value);
  const auto same = [](const Case& one, const Case& other) { return one.value == other.value; };
  cases.erase(std::unique(cases.begin(), cases.end(), same), cases.end());
  return add_choice(*this, selector, cases, otherwise, longest_chain);
}

// Later successors are visited first, which keeps the source's order where it can.
std::vector<NodeId> reverse_postorder(const Graph& graph, NodeId entry) {
  std::vector<NodeId> order;
  std::unordered_set<NodeId> seen{entry};
  std::vector<std::pair<NodeId, size_t>> path{{entry, graph.nodes[entry].successors.size()}};
  while (!path.empty()) {
    auto& [node, left] = path.back();
    if (left == 0) {
      order.push_back(node);
      path.pop_back();
    } else if (const NodeId next = graph.nodes[node].successors[--left];
               is_node(next) && seen.insert(next).second) {
      path.emplace_back(next, graph.nodes[next].successors.size());
    }
  }
  std::ranges::reverse(order);
  return order;
}

}  // namespace trefoil::lower::flow
