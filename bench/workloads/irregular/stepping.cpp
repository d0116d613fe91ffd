// Many small launches, each of which needs the last. A run never reads what an earlier run wrote,
// so that every run of a batch does the same work.

#include <algorithm>

#include "workload.h"

namespace trefoil::bench {
namespace {

Workload alignment(Scale scale, Random& random) {
  const int blocks = std::max(scale.side(80), 1), n = 16 * blocks, pitch = n + 1, penalty = 4,
            letters = 20;
  const auto first = random.whole<cl_uchar>(n, letters),
             second = random.whole<cl_uchar>(n, letters);
  auto similarity = random.whole<int>(letters * letters, 12);
  for (int& value : similarity) value -= 6;
  std::vector<int> edges(pitch * pitch);
  for (int i = 0; i <= n; i++) edges[i] = edges[i * pitch] = -penalty * i;
  auto scores = edges;
  for (int y = 0; y < n; y++) {
    for (int x = 0; x < n; x++) {
      const int i = y * pitch + x;
      scores[i + pitch + 1] = std::max(scores[i] + similarity[first[y] * letters + second[x]],
                                       std::max(scores[i + 1], scores[i + pitch]) - penalty);
    }
  }
  Workload work;
  const MemoryIndex matrix = work.updated(edges, scores), table = work.input(similarity);
  const MemoryIndex down = work.input(first), across = work.input(second);
  for (int diagonal = 0; diagonal < 2 * blocks - 1; diagonal++) {
    const int begin = std::max(0, diagonal - blocks + 1), end = std::min(diagonal + 1, blocks);
    work.launch({16 * (end - begin)}, {16},
                {matrix, down, across, table, pitch, penalty, diagonal, begin});
  }
  return work;
}

Workload elimination(Scale scale, Random& random) {
  const int n = scale.edge(300);
  auto in = random.reals(n * n, -1.0f, 1.0f);
  for (int i = 0; i < n; i++) in[i * n + i] += n;  // A heavy diagonal needs no pivoting.
  auto out = in;
  for (int pivot = 0; pivot < n - 1; pivot++) {
    for (int row = pivot + 1; row < n; row++) {
      const float factor = out[row * n + pivot] / out[pivot * n + pivot];
      for (int x = pivot + 1; x < n; x++) out[row * n + x] -= factor * out[pivot * n + x];
    }
  }
  Workload work;
  const MemoryIndex target = work.updated(in, out, 2e-5), source = work.input(in);
  for (int pivot = 0; pivot < n - 1; pivot++) {
    const int rest = n - 1 - pivot;
    work.launch({rest, rest}, {16, 16}, {target, pivot == 0 ? source : target, pivot, n});
  }
  return work;
}

Workload chip_heat(Scale scale, Random& random) {
  const int n = scale.side(96), launches = 100, steps = 2, inner = 16 - 2 * steps;
  const float rate = 0.1f;
  const auto in = random.reals(n * n, 20.0f, 80.0f), power = random.reals(n * n, 0.0f, 1.0f);
  auto now = in, next = in;
  const auto at = [&](int x, int y) {
    return now[std::clamp(y, 0, n - 1) * n + std::clamp(x, 0, n - 1)];
  };
  for (int step = 0; step < launches * steps; step++, now.swap(next)) {
    for (int i = 0; i < n * n; i++) {
      const int x = i % n, y = i / n;
      const float around = at(x - 1, y) + at(x + 1, y) + at(x, y - 1) + at(x, y + 1);
      next[i] = now[i] + rate * (power[i] + around - 4 * now[i]);
    }
  }
  Workload work;
  const MemoryIndex grids[] = {work.scratch(in), work.output(now, 1e-5)};
  const MemoryIndex start = work.input(in), sources = work.input(power);
  const int side = (n + inner - 1) / inner * 16;
  for (int i = 0; i < launches; i++) {
    work.launch({side, side}, {16, 16},
                {grids[i % 2], i == 0 ? start : grids[1 - i % 2], sources, steps, rate, n});
  }
  return work;
}

}  // namespace

std::vector<Recipe> stepping_recipes() {
  return {{"alignment", alignment}, {"elimination", elimination}, {"chip_heat", chip_heat}};
}

}  // namespace trefoil::bench
