// Kernels that are mostly branches.

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

#include "workload.h"

namespace trefoil::bench {
namespace {

cl_uint interpret(const cl_uchar* program, int size, cl_uint seed) {
  enum { load, add, subtract, multiply, exclusive_or, rotate, minimum, skip_if_odd };
  std::array<cl_uint, 8> registers;
  std::iota(registers.begin(), registers.end(), seed);
  for (int counter = 0; counter < size; counter++) {
    const cl_uchar* instruction = program + 4 * counter;
    const cl_uint a = registers[instruction[2]], b = registers[instruction[3]];
    cl_uint& target = registers[instruction[1]];
    switch (instruction[0]) {
      case load: target = counter * 2654435761u; break;
      case add: target = a + b; break;
      case subtract: target = a - b; break;
      case multiply: target = a * (b | 1); break;
      case exclusive_or: target ^= a; break;
      case rotate: target = std::rotl(a, b % 32); break;
      case minimum: target = std::min(a, b); break;
      case skip_if_odd: counter += a & 1; break;
    }
  }
  return std::accumulate(registers.begin(), registers.end(), 0u);
}

Workload interpreter(Scale scale, Random& random) {
  const int n = scale.count(6000), size = 100;
  const auto programs = random.whole<cl_uchar>(4 * size * n, 8);
  std::vector<cl_uint> results(n);
  for (int i = 0; i < n; i++) results[i] = interpret(&programs[4 * size * i], size, i);
  Workload work;
  work.launch({n}, {64}, {work.output(results), work.input(programs), size, n});
  return work;
}

Workload linear_search(Scale scale, Random& random) {
  const int n = scale.count(40'000), size = 2000;
  const auto table = random.whole<int>(size, size / 3), keys = random.whole<int>(n, size / 3);
  std::vector<int> places(n);
  for (int i = 0; i < n; i++) {
    const auto found = std::ranges::find(table, keys[i]);
    places[i] = found == table.end() ? -1 : found - table.begin();
  }
  Workload work;
  work.launch({n}, {128}, {work.output(places), work.input(keys), work.input(table), size, n});
  return work;
}

Workload breadth_first(Scale scale, Random& random) {
  const int n = scale.count(250'000), level = 2;
  // A quarter of the nodes are the frontier, and a quarter have not been reached.
  auto levels = random.whole<int>(n, 4);
  for (int& value : levels) value--;
  std::vector<int> nodes;
  int edge_count = 0;
  for (const int size : random.whole<int>(n, 64)) {
    const int degree = 1 + 128 / (size + 1);  // A few nodes have many edges.
    nodes.insert(nodes.end(), {edge_count, degree});
    edge_count += degree;
  }
  const auto edges = random.whole<int>(edge_count, n);
  std::vector<cl_uchar> reached(n);
  for (int i = 0; i < n; i++) {
    if (levels[i] != level) continue;
    for (const int neighbour : std::span(edges).subspan(nodes[2 * i], nodes[2 * i + 1])) {
      if (levels[neighbour] < 0) reached[neighbour] = 1;
    }
  }
  Workload work;
  work.launch(
      {n}, {256},
      {work.output(reached), work.input(nodes), work.input(edges), work.input(levels), level, n});
  return work;
}

Workload single_item(Scale scale, Random& random) {
  const int n = scale.count(2'000'000);
  auto values = random.whole<int>(n, 200);
  for (int& value : values) value -= 100;
  std::vector<int> best(3);
  for (int i = 0, sum = 0, start = 0; i < n; i++) {
    if (sum <= 0) sum = 0, start = i;
    sum += values[i];
    if (sum > best[0]) best = {sum, start, i + 1};
  }
  Workload work;
  work.launch({1}, {1}, {work.output(best), work.input(values), n});
  return work;
}

}  // namespace

std::vector<Recipe> control_recipes() {
  return {
      {"interpreter", interpreter},
      {"linear_search", linear_search},
      {"breadth_first", breadth_first},
      {"single_item", single_item},
  };
}

}  // namespace trefoil::bench
