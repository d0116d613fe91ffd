// Kernels that spend their time on floating-point arithmetic and built-in functions.

#include <algorithm>
#include <bit>
#include <cmath>
#include <complex>
#include <numbers>

#include "workload.h"

namespace trefoil::bench {
namespace {

Workload nbody(Scale scale, Random& random) {
  const int group_size = 128, n = (scale.side(2560) + group_size - 1) / group_size * group_size;
  const float softening = 0.01f;
  auto bodies = random.reals(4 * n, 0.0f, 1.0f);
  for (int i = 0; i < n; i++) bodies[4 * i + 3] /= n;
  std::vector<float> accelerations(4 * n);
  for (int i = 0; i < 4 * n; i += 4) {
    float sum[3] = {};
    for (int j = 0; j < 4 * n; j += 4) {
      float d[3], square = softening;
      for (int axis = 0; axis < 3; axis++) {
        d[axis] = bodies[j + axis] - bodies[i + axis];
        square += d[axis] * d[axis];
      }
      const float pull = bodies[j + 3] / (square * std::sqrt(square));
      for (int axis = 0; axis < 3; axis++) sum[axis] += d[axis] * pull;
    }
    std::copy_n(sum, 3, &accelerations[i]);
  }
  Workload work;
  work.launch({n}, {group_size},
              {work.output(accelerations, 1e-4), work.input(bodies),
               LocalMemory{group_size * sizeof(cl_float4)}, softening, n});
  return work;
}

Workload black_scholes(Scale scale, Random& random) {
  const int n = scale.count(500'000);
  const float rate = 0.02f, volatility = 0.3f;
  const auto prices = random.reals(n, 5.0f, 30.0f), strikes = random.reals(n, 1.0f, 100.0f);
  const auto years = random.reals(n, 0.25f, 10.0f);
  const auto normal = [](double d) { return std::erfc(-d / std::numbers::sqrt2) / 2; };
  std::vector<float> calls(n);
  for (int i = 0; i < n; i++) {
    const double discounted = strikes[i] * std::exp(-rate * years[i]);
    const double spread = volatility * std::sqrt(years[i]);
    const double d = std::log(prices[i] / discounted) / spread + spread / 2;
    calls[i] = prices[i] * normal(d) - discounted * normal(d - spread);
  }
  Workload work;
  work.launch({n}, {128},
              {work.output(calls, 1e-4), work.input(prices), work.input(strikes), work.input(years),
               rate, volatility, n});
  return work;
}

Workload fft(Scale scale, Random& random) {
  const int n = static_cast<int>(std::bit_floor<unsigned>(scale.count(1 << 16)));
  // The transform of a few impulses is known without transforming anything.
  const auto places = random.whole<int>(8, n);
  std::vector<float> signal(2 * n), spectrum(2 * n);
  for (const int64_t place : places) {
    signal[2 * place] += 1;
    for (int k = 0; k < n; k++) {
      const auto turn = std::polar(1.0, -2 * std::numbers::pi * (k * place % n) / n);
      spectrum[2 * k] += turn.real();
      spectrum[2 * k + 1] += turn.imag();
    }
  }
  Workload work;
  const MemoryIndex buffers[] = {work.output(spectrum, 1e-4), work.scratch(signal)};
  MemoryIndex in = work.input(signal);
  for (unsigned span = 1, passes = std::countr_zero<unsigned>(n); passes-- > 0; span *= 2) {
    const MemoryIndex out = buffers[passes % 2];
    work.launch({n / 2}, {}, {out, in, static_cast<int>(span)});
    in = out;
  }
  return work;
}

Workload gamma(Scale scale, Random& random) {
  const int n = scale.count(500'000);
  const auto in = random.reals(n, 0.0f, 1.0f);
  std::vector<float> out(n);
  for (int i = 0; i < n; i++) {
    out[i] = in[i] <= 0.0031308f ? 12.92f * in[i] : 1.055f * std::pow(in[i], 1 / 2.4f) - 0.055f;
  }
  Workload work;
  work.launch({n}, {256}, {work.output(out, 1e-5), work.input(in), n});
  return work;
}

Workload haversine(Scale scale, Random& random) {
  const int n = scale.count(200'000);
  const double latitude = 0.9, longitude = 0.2;
  const auto latitudes = random.reals(n, -1.5, 1.5), longitudes = random.reals(n, -2.5, 2.5);
  std::vector<double> distances(n);
  for (int i = 0; i < n; i++) {
    const double a = std::sin((latitudes[i] - latitude) / 2);
    const double b = std::sin((longitudes[i] - longitude) / 2);
    const double square = a * a + std::cos(latitude) * std::cos(latitudes[i]) * b * b;
    distances[i] = 2 * 6371 * std::asin(std::sqrt(square));
  }
  Workload work;
  work.launch({n}, {64},
              {work.output(distances, 1e-12), work.input(latitudes), work.input(longitudes),
               latitude, longitude, n});
  return work;
}

Workload lennard_jones(Scale scale, Random& random) {
  const int n = scale.count(30'000), neighbour_count = 48;
  const double cutoff2 = 16;
  // Atoms lie near the points of a lattice, so that no two are very close.
  auto atoms = random.reals(4 * n, -0.1, 0.1);
  for (int i = 0; i < n; i++) {
    const int point[] = {i % 4, i / 4 % 4, i / 16};
    for (int axis = 0; axis < 3; axis++) atoms[4 * i + axis] += point[axis];
    atoms[4 * i + 3] = 0;
  }
  auto neighbours = random.whole<int>(n * neighbour_count, std::min(80, n - 1));
  std::vector<double> forces(4 * n);
  for (int k = 0; k < n * neighbour_count; k++) {
    const int i = k % n, j = neighbours[k] = (i + 1 + neighbours[k]) % n;
    double d[3], square = 0;
    for (int axis = 0; axis < 3; axis++) {
      d[axis] = atoms[4 * i + axis] - atoms[4 * j + axis];
      square += d[axis] * d[axis];
    }
    if (square >= cutoff2) continue;
    const double sixth = square * square * square;
    const double strength = (48 / sixth - 24) / (sixth * square);
    for (int axis = 0; axis < 3; axis++) forces[4 * i + axis] += d[axis] * strength;
  }
  Workload work;
  work.launch({n}, {128},
              {work.output(forces, 1e-10), work.input(atoms), work.input(neighbours),
               neighbour_count, cutoff2, n});
  return work;
}

}  // namespace

std::vector<Recipe> math_recipes() {
  return {
      {"nbody", nbody}, {"black_scholes", black_scholes}, {"fft", fft},
      {"gamma", gamma}, {"haversine", haversine},         {"lennard_jones", lennard_jones},
  };
}

}  // namespace trefoil::bench
