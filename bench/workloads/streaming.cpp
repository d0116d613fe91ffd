// Kernels that touch each element once.

#include <cmath>

#include "workload.h"

namespace trefoil::bench {
namespace {

Workload triad(Scale scale, Random& random) {
  const int n = scale.count(4'000'000);
  const auto b = random.reals(n, -1.0f, 1.0f), c = random.reals(n, -1.0f, 1.0f);
  std::vector<float> a(n);
  for (int i = 0; i < n; i++) a[i] = b[i] + 3 * c[i];
  Workload work;
  work.launch({n}, {256}, {work.output(a, 1e-6), work.input(b), work.input(c), 3.0f, n});
  return work;
}

Workload saxpy(Scale scale, Random& random) {
  const int n = scale.count(1 << 20);
  const auto x = random.reals(n, -1.0f, 1.0f), y = random.reals(n, -1.0f, 1.0f);
  std::vector<float> sum(n);
  for (int i = 0; i < n; i++) sum[i] = 0.75f * x[i] + y[i];
  Workload work;
  work.launch({n}, {}, {work.updated(y, sum, 1e-6), work.input(x), 0.75f, n});
  return work;
}

Workload blend_float4(Scale scale, Random& random) {
  const int n = scale.count(500'000);
  const auto top = random.reals(4 * n, 0.0f, 1.0f), bottom = random.reals(4 * n, 0.0f, 1.0f);
  std::vector<float> out(4 * n);
  for (int i = 0; i < 4 * n; i++) {
    const float alpha = top[i | 3];
    out[i] = (i % 4 == 3 ? alpha : top[i] * alpha) + bottom[i] * (1 - alpha);
  }
  Workload work;
  work.launch({n}, {128}, {work.output(out, 1e-5), work.input(top), work.input(bottom), n});
  return work;
}

Workload particles(Scale scale, Random& random) {
  const int n = scale.count(500'000);
  const float dt = 0.01f;
  const auto before = random.reals(6 * n, -1.0f, 4.0f);
  auto after = before;
  for (int i = 0; i < n; i++) {
    float* position = &after[6 * i];
    float* velocity = position + 3;
    if (position[1] < 0) velocity[1] = std::abs(velocity[1]) / 2;
    velocity[1] -= 9.81f * dt;
    for (int axis = 0; axis < 3; axis++) position[axis] += velocity[axis] * dt;
  }
  Workload work;
  work.launch({n}, {64}, {work.updated(before, after, 1e-5), dt, n});
  return work;
}

Workload rgba_to_gray(Scale scale, Random& random) {
  const int width = scale.side(1920), height = scale.side(1080);
  const auto pixels = random.whole<cl_uchar>(4 * width * height, 256);
  std::vector<cl_uchar> gray(width * height);
  for (size_t i = 0; i < gray.size(); i++) {
    gray[i] = (77 * pixels[4 * i] + 150 * pixels[4 * i + 1] + 29 * pixels[4 * i + 2] + 128) / 256;
  }
  Workload work;
  work.launch({width, height}, {}, {work.output(gray), work.input(pixels), width, height});
  return work;
}

}  // namespace

Workload single_saxpy() {
  Workload work;
  work.launch({1}, {}, {work.updated<float>({1}, {7}), work.input<float>({2}), 3.0f, 1});
  return work;
}

std::vector<Recipe> streaming_recipes() {
  return {
      {"triad", triad},
      {"saxpy", saxpy},
      {"blend_float4", blend_float4},
      {"particles", particles},
      {"rgba_to_gray", rgba_to_gray},
  };
}

}  // namespace trefoil::bench
