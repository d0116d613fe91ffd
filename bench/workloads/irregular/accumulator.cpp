// Kernels that keep a tile of sums in each work-item.

#include <algorithm>

#include "workload.h"

namespace trefoil::bench {
namespace {

Workload sgemm_blocked(Scale scale, Random& random) {
  const int n = (scale.edge(384) + 63) / 64 * 64, pitch = n + 16;
  const float alpha = 0.5f;
  const auto a = random.reals(n * pitch, -1.0f, 1.0f), b = random.reals(n * pitch, -1.0f, 1.0f);
  std::vector<float> c(n * pitch);
  for (int row = 0; row < n; row++) {
    for (int k = 0; k < n; k++) {
      const float factor = alpha * a[row * pitch + k];
      for (int x = 0; x < n; x++) c[row * pitch + x] += factor * b[k * pitch + x];
    }
  }
  Workload work;
  work.launch({n / 8, n / 8}, {8, 8},
              {work.output(c, 1e-3), work.input(a), work.input(b), n, pitch, pitch, pitch, alpha});
  return work;
}

Workload neural_layer(Scale scale, Random& random) {
  const int width = 64, height = scale.count(64), channels = 32, filters = 64;
  const auto in = random.reals(channels * (height + 2) * (width + 2), -1.0f, 1.0f);
  const auto weights = random.reals(filters * channels * 9, -1.0f, 1.0f);
  std::vector<float> out(filters * height * width);
  for (int line = 0; line < filters * height; line++) {
    const int filter = line / height, y = line % height;
    for (int tap = 0; tap < channels * 9; tap++) {
      const float weight = weights[filter * channels * 9 + tap];
      const int start = (tap / 9 * (height + 2) + y + tap % 9 / 3) * (width + 2) + tap % 3;
      for (int x = 0; x < width; x++) out[line * width + x] += weight * in[start + x];
    }
  }
  for (float& value : out) value = std::max(value, 0.0f);
  Workload work;
  work.launch(
      {width / 4, height, filters / 8}, {16, 4, 1},
      {work.output(out, 1e-3), work.input(in), work.input(weights), channels, width, height});
  return work;
}

}  // namespace

std::vector<Recipe> accumulator_recipes() {
  return {{"sgemm_blocked", sgemm_blocked}, {"neural_layer", neural_layer}};
}

}  // namespace trefoil::bench
