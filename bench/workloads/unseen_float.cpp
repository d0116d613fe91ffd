// Held-out workloads on floating-point numbers.

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>

#include "workload.h"

namespace trefoil::bench {
namespace {

Workload covariance(Scale scale, Random& random) {
  const int n = (scale.side(320) + 63) / 64 * 64, samples = 512, pitch = n + 8;
  const auto data = random.reals(samples * pitch, -1.0f, 1.0f);
  std::vector<float> out(n * n);
  for (int y = 0; y < n; y++) {
    for (int line = 0; line < samples * pitch; line += pitch) {
      const float factor = data[line + y] / samples;
      for (int x = 0; x < n; x++) out[y * n + x] += factor * data[line + x];
    }
  }
  Workload work;
  work.launch({n / 4, n / 4}, {16, 16},
              {work.output(out, 1e-5), work.input(data), samples, pitch, n});
  return work;
}

Workload biquad_float8(Scale scale, Random& random) {
  const int tracks = scale.count(1024), frames = 400;
  const auto in = random.reals(tracks * frames * 8, -1.0f, 1.0f);
  const auto stages = random.reals(16, -0.4f, 0.4f);  // Small enough to be stable.
  auto filtered = in;
  for (int channel = 0; channel < tracks * 8; channel++) {
    for (int stage = 0; stage < 16; stage += 4) {
      float near = 0, far = 0;
      for (int frame = 0; frame < frames; frame++) {
        float& value = filtered[(channel / 8 * frames + frame) * 8 + channel % 8];
        const float x = value;
        value += near;
        near = stages[stage] * x - stages[stage + 2] * value + far;
        far = stages[stage + 1] * x - stages[stage + 3] * value;
      }
    }
  }
  std::vector<float> out(in.size());
  for (size_t i = 0; i < out.size(); i++) {
    const float x = std::clamp(0.875f * filtered[i] + 0.125f * filtered[i ^ 1], -1.0f, 1.0f);
    out[i] = x * (1.5f - 0.5f * x * x);
  }
  Workload work;
  work.launch({tracks}, {}, {work.output(out, 1e-4), work.input(in), work.input(stages), frames});
  return work;
}

Workload gamma_series(Scale scale, Random& random) {
  const int n = scale.count(100'000);
  const auto shapes = random.reals(n, 0.5, 10.0);
  auto xs = random.reals(n, -4.0, 5.5);
  std::vector<double> out(n);
  for (int i = 0; i < n; i++) {
    const double a = shapes[i], x = xs[i] = std::exp(xs[i]);
    double sum = 0, next = a;
    for (double term = 1 / a; term > sum * 1e-17; term *= x / ++next) sum += term;
    out[i] = std::log(sum) + a * std::log(x) - x;
  }
  Workload work;
  work.launch({n}, {64}, {work.output(out, 1e-11), work.input(shapes), work.input(xs), n});
  return work;
}

Workload born_forces(Scale scale, Random& random) {
  const int group = 128, n = (scale.side(1536) + group - 1) / group * group;
  const auto positions = random.reals(4 * n, 0.0f, 8.0f);
  auto properties = random.reals(2 * n, -0.5f, 0.5f);
  for (int i = 0; i < n; i++) properties[2 * i + 1] += 1.5f;
  std::vector<float> forces(4 * n);
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < n; j++) {
      const auto d = [&](int axis) { return positions[4 * j + axis] - positions[4 * i + axis]; };
      const float r2 = d(0) * d(0) + d(1) * d(1) + d(2) * d(2);
      const float radii = properties[2 * i + 1] * properties[2 * j + 1];
      const float damping = std::exp(-r2 / (4 * radii)), square = r2 + radii * damping;
      const float energy = properties[2 * i] * properties[2 * j] / std::sqrt(square);
      for (int axis = 0; axis < 3; axis++)
        forces[4 * i + axis] += d(axis) * energy * (1 - damping / 4) / square;
      forces[4 * i + 3] += energy;
    }
  }
  constexpr size_t site_size = 32;  // With the padding that its float4 brings.
  Workload work;
  work.launch({n}, {group},
              {work.output(forces, 1e-4), work.input(positions), work.input(properties),
               LocalMemory{group * site_size}, n});
  return work;
}

Workload radix_four(Scale scale, Random& random) {
  const int points = 256, rows = scale.count(1500);
  const auto samples = random.reals(points * rows, -1.0f, 1.0f);
  std::vector<std::complex<float>> roots(points);
  for (int i = 0; i < points; i++) roots[i] = std::polar(1.0, -2 * std::numbers::pi * i / points);
  std::vector<float> power(samples.size());
  for (int i = 0; i < points * rows; i++) {
    const int frequency = (i & 3) << 6 | (i & 12) << 2 | (i & 48) >> 2 | (i & 192) >> 6;
    std::complex<float> sum;
    for (int t = 0; t < points; t++)
      sum += samples[(i & -points) + t] * roots[t * frequency & (points - 1)];
    power[i] = std::norm(sum) / points;
  }
  Workload work;
  work.launch(
      {rows * 64}, {64},
      {work.output(power, 1e-4), work.input(samples), LocalMemory{points * sizeof(cl_float2)}});
  return work;
}

}  // namespace

std::vector<Recipe> unseen_float_recipes() {
  return {
      {"covariance", covariance},     {"biquad_float8", biquad_float8},
      {"gamma_series", gamma_series}, {"born_forces", born_forces},
      {"radix_four", radix_four},
  };
}

}  // namespace trefoil::bench
