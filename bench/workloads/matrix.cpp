// Dense and sparse linear algebra.

#include <limits>
#include <numeric>

#include "workload.h"

namespace trefoil::bench {
namespace {

Workload sgemm(int n, Random& random) {
  const auto a = random.reals(n * n, -1.0f, 1.0f), b = random.reals(n * n, -1.0f, 1.0f);
  std::vector<float> c(n * n);
  for (int row = 0; row < n; row++) {
    for (int k = 0; k < n; k++) {
      const float factor = a[row * n + k];
      for (int column = 0; column < n; column++) c[row * n + column] += factor * b[k * n + column];
    }
  }
  Workload work;
  work.launch({n, n}, {16, 16}, {work.output(c, 1e-3), work.input(a), work.input(b), n});
  return work;
}

Workload sgemm_naive(Scale scale, Random& random) { return sgemm(scale.edge(360), random); }

Workload sgemm_tiled(Scale scale, Random& random) { return sgemm(scale.edge(384), random); }

Workload gemv(Scale scale, Random& random) {
  const int rows = scale.count(4000), columns = 1000;
  const auto a = random.reals(rows * columns, -1.0f, 1.0f), x = random.reals(columns, -1.0f, 1.0f);
  std::vector<float> y(rows);
  for (int row = 0; row < rows; row++) {
    y[row] = std::inner_product(x.begin(), x.end(), &a[row * columns], 0.0f);
  }
  Workload work;
  work.launch({rows}, {64}, {work.output(y, 1e-3), work.input(a), work.input(x), rows, columns});
  return work;
}

Workload transpose(Scale scale, Random& random) {
  const int width = scale.side(1600), height = scale.side(1200);
  const auto in = random.reals(width * height, -1.0f, 1.0f);
  std::vector<float> out(in.size());
  for (int y = 0; y < height; y++) {
    for (int x = 0; x < width; x++) out[x * height + y] = in[y * width + x];
  }
  Workload work;
  work.launch({width, height}, {16, 16}, {work.output(out), work.input(in), width, height});
  return work;
}

Workload spmv(Scale scale, Random& random) {
  const int rows = scale.count(100'000);
  auto row_start = random.whole<int>(rows + 1, 32);
  std::exclusive_scan(row_start.begin(), row_start.end(), row_start.begin(), 0);
  const auto columns = random.whole<int>(row_start.back(), rows);
  const auto values = random.reals(columns.size(), -1.0f, 1.0f);
  const auto x = random.reals(rows, -1.0f, 1.0f);
  std::vector<float> y(rows);
  for (int row = 0; row < rows; row++) {
    for (int k = row_start[row]; k < row_start[row + 1]; k++) y[row] += values[k] * x[columns[k]];
  }
  Workload work;
  work.launch({rows}, {128},
              {work.output(y, 1e-5), work.input(row_start), work.input(columns), work.input(values),
               work.input(x), rows});
  return work;
}

Workload kmeans(Scale scale, Random& random) {
  const int n = scale.count(60'000), clusters = 24, features = 12;
  // Whole numbers keep the distances exact, so that rounding cannot choose another cluster.
  const auto points = random.whole<float>(n * features, 256);
  const auto centres = random.whole<float>(clusters * features, 256);
  std::vector<int> nearest(n);
  for (int i = 0; i < n; i++) {
    float best = std::numeric_limits<float>::max();
    for (int cluster = 0; cluster < clusters; cluster++) {
      float distance = 0;
      for (int f = 0; f < features; f++) {
        const float d = points[f * n + i] - centres[cluster * features + f];
        distance += d * d;
      }
      if (distance < best) nearest[i] = cluster;
      best = std::min(best, distance);
    }
  }
  Workload work;
  work.launch(
      {n}, {256},
      {work.output(nearest), work.input(points), work.input(centres), n, clusters, features});
  return work;
}

}  // namespace

std::vector<Recipe> matrix_recipes() {
  return {
      {"sgemm_naive", sgemm_naive},
      {"sgemm_tiled", sgemm_tiled},
      {"gemv", gemv},
      {"transpose", transpose},
      {"spmv", spmv},
      {"kmeans", kmeans},
  };
}

}  // namespace trefoil::bench
