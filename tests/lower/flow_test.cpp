// Random graphs are run as they are and as nested code, and must visit the same blocks.

#include <gmock/gmock.h>

#include <algorithm>
#include <map>
#include <random>

#include "lower/flow/graph.h"

namespace trefoil::lower::flow {
namespace {

using Successors = std::vector<std::vector<NodeId>>;
using Trace = std::vector<size_t>;

constexpr size_t longest_trace = 200;

Successors random_graph(std::mt19937& random, size_t count) {
  Successors graph(count);
  for (size_t block = 0; block < count; ++block) {
    const size_t ways = random() % 16 == 0 ? 1 + random() % 20 : 1 + random() % 2;
    for (size_t way = 0; way < ways; ++way) {
      const size_t target = random() % 3 == 0 ? 1 + random() % count : block + 1 + random() % 3;
      graph[block].push_back(target < count ? target : done);
    }
  }
  return graph;
}

std::vector<FlowStep> structured(const Successors& successors, bool converges = false) {
  Graph graph;
  graph.nodes.resize(successors.size());
  for (size_t block = 0; block < successors.size(); ++block) {
    std::vector<Case> cases;
    for (const NodeId target : successors[block]) cases.push_back({cases.size(), target});
    const NodeId choice = graph.add_switch({.index = block}, cases, cases.back().target);
    graph.nodes[block] = {.block = block, .successors = {choice}, .converges = converges};
  }
  return structure(std::move(graph));
}

Trace walk(const Successors& graph, std::mt19937 choices) {
  Trace trace;
  for (NodeId block = 0; block != done && trace.size() < longest_trace;) {
    trace.push_back(block);
    block = graph[block][choices() % graph[block].size()];
  }
  return trace;
}

class Interpreter {
 public:
  Interpreter(const Successors& graph, const std::vector<FlowStep>& steps, std::mt19937 choices)
      : graph_(graph), steps_(steps), choices_(choices) {}

  Trace run() {
    std::vector<size_t> loops;
    for (size_t at = 0; at < steps_.size() && trace_.size() < longest_trace; ++at) {
      const FlowStep& step = steps_[at];
      switch (step.kind) {
        case FlowStep::Kind::block:
          trace_.push_back(step.block);
          value_of({.index = step.block}) = choices_() % graph_[step.block].size();
          break;
        case FlowStep::Kind::assign:
          value_of(step.assignment.variable) = step.assignment.value;
          break;
        case FlowStep::Kind::begin_if: at = holds(step.test) ? at : end_of(at); break;
        case FlowStep::Kind::begin_else: at = end_of(at); break;
        case FlowStep::Kind::end_if: break;
        case FlowStep::Kind::begin_loop: loops.push_back(at); break;
        case FlowStep::Kind::end_loop: at = loops.back(); break;
        case FlowStep::Kind::leave: at = end_of(loops.back()); loops.pop_back();
      }
    }
    return trace_;
  }

 private:
  uint64_t& value_of(Selector selector) { return values_[{selector.kind, selector.index}]; }

  bool holds(const flow::Test& test) {
    const uint64_t value = values_.at({test.selector.kind, test.selector.index});
    return test.limit ? value < *test.limit : std::ranges::count(test.values, value) != 0;
  }

  size_t end_of(size_t at) const {
    for (int depth = 1;;) {
      const FlowStep::Kind kind = steps_.at(++at).kind;
      if (kind == FlowStep::Kind::begin_if || kind == FlowStep::Kind::begin_loop) ++depth;
      if (kind == FlowStep::Kind::end_if || kind == FlowStep::Kind::end_loop) --depth;
      if (depth == 0 || (depth == 1 && kind == FlowStep::Kind::begin_else)) return at;
    }
  }

  const Successors& graph_;
  const std::vector<FlowStep>& steps_;
  std::mt19937 choices_;
  std::map<std::pair<Selector::Kind, size_t>, uint64_t> values_;
  Trace trace_;
};

int depth_of(const std::vector<FlowStep>& steps) {
  int depth = 0;
  int deepest = 0;
  for (const FlowStep& step : steps) {
    if (step.kind == FlowStep::Kind::begin_if || step.kind == FlowStep::Kind::begin_loop) ++depth;
    if (step.kind == FlowStep::Kind::end_if || step.kind == FlowStep::Kind::end_loop) --depth;
    deepest = std::max(deepest, depth);
  }
  return deepest;
}

size_t count(const std::vector<FlowStep>& steps, FlowStep::Kind kind) {
  return std::ranges::count(steps, kind, &FlowStep::kind);
}

TEST(Structure, KeepsEveryPathOfAnyGraph) {
  for (unsigned seed = 0; seed < 600; ++seed) {
    std::mt19937 random(seed);
    const Successors graph = random_graph(random, 2 + random() % (seed % 8 == 0 ? 120 : 14));
    const std::vector<FlowStep> steps = structured(graph, seed % 3 == 0);
    ASSERT_LE(count(steps, FlowStep::Kind::block), graph.size()) << "seed " << seed;
    for (unsigned path = 0; path < 8; ++path) {
      ASSERT_EQ(Interpreter(graph, steps, std::mt19937(path)).run(),
                walk(graph, std::mt19937(path)))
          << "seed " << seed;
    }
  }
}

TEST(Structure, CodeThatNestsNeedsNoVariable) {
  // An `if` with two sides in a loop that has a `break`.
  const auto steps = structured({{1}, {2, 7}, {3, 4}, {5}, {5}, {6, 7}, {1}, {done}});
  EXPECT_EQ(count(steps, FlowStep::Kind::assign), 0U);
  EXPECT_EQ(count(steps, FlowStep::Kind::begin_loop), 1U);
}

TEST(Structure, AStateMachineStaysShallowAndLinear) {
  constexpr size_t states = 1000;
  Successors graph{{1}};
  for (size_t state = 0; state < states; ++state) {
    graph.push_back({done, 1 + (state * 7 + 3) % states, 1 + (state + 1) % states});
  }
  const auto steps = structured(graph);
  EXPECT_LT(steps.size(), 40 * states);
  EXPECT_LT(depth_of(steps), 50);
}

TEST(Structure, ALongChainOfContinuesStaysShallow) {
  constexpr size_t latch = 1000;
  Successors graph{{1}};
  for (size_t block = 1; block < latch; ++block) graph.push_back({done, latch, block + 1});
  graph.push_back({1, done});
  const auto steps = structured(graph);
  EXPECT_LT(steps.size(), 12 * latch);
  EXPECT_LT(depth_of(steps), 20);
}

}  // namespace
}  // namespace trefoil::lower::flow
