#pragma once

// A function's control flow as a graph of any shape, and the way from there to nested ifs and
// loops. No code is copied on the way: where paths do not nest, a variable records which one was
// taken.

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

namespace trefoil::lower::flow {

using NodeId = size_t;

// Successors that are no nodes. The first ends the function, or a turn of the innermost loop.
inline constexpr NodeId done = std::numeric_limits<NodeId>::max();
inline constexpr NodeId leave_loop = done - 1;

inline bool is_node(NodeId id) { return id < leave_loop; }

// What a branch depends on: the value that a block ends with, or a variable of the graph's own.
struct Selector {
  enum class Kind { block, flag, number } kind = Kind::block;
  size_t index = 0;
};

struct Test {
  Selector selector;
  std::vector<uint64_t> values;   // It holds if the selector is any of these.
  std::optional<uint64_t> limit;  // Or else, if it is below this as an unsigned number.
};

struct Assignment {
  Selector variable;
  uint64_t value = 0;
};

struct Node {
  // It does at most one of these three.
  std::optional<size_t> block;
  std::optional<Assignment> assignment;
  std::optional<NodeId> loop_body;
  // With a test there are two, and the first is taken if it holds. An endless loop has none.
  std::vector<NodeId> successors;
  Test test;

  size_t size = 0;            // In instructions.
  bool converges = false;     // Work-items must come to it together, as to a barrier.
  bool has_one_entry = true;  // Of a loop: the source entered it only at its top.
};

struct Case {
  uint64_t value = 0;
  NodeId target = 0;
};

// An edge is one of a node's successors.
struct Edge {
  NodeId from = 0;
  size_t index = 0;
};

// The function starts at the first node, to which no edge leads.
struct Graph {
  NodeId add(Node node);
  NodeId& target(Edge edge) { return nodes[edge.from].successors[edge.index]; }
  // One that can tell so many values apart, from zero up.
  Selector add_variable(size_t values);
  // Returns where a choice between `cases` starts. With no `otherwise`, one of them must match.
  NodeId add_switch(Selector selector, std::vector<Case> cases, std::optional<NodeId> otherwise);

  std::vector<Node> nodes;
  size_t variable_count = 0;
};

// What `entry` reaches, but for the bodies of loops.
std::vector<NodeId> reverse_postorder(const Graph& graph, NodeId entry);

// Makes one node of each loop, with one way in and at most one way out. No cycle is left.
void collapse_loops(Graph& graph);

struct FlowStep {
  enum class Kind { block, assign, begin_if, begin_else, end_if, begin_loop, leave, end_loop };

  Kind kind = Kind::block;
  size_t block = 0;
  Assignment assignment;
  Test test;
  bool has_one_entry = true;
};

// The same function as nested code, in time and size that grow with the graph's.
std::vector<FlowStep> structure(Graph graph);

}  // namespace trefoil::lower::flow
