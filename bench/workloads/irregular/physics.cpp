// Pair forces, transforms and orbits: loops around the math built-ins.

#include <cmath>
#include <complex>
#include <numbers>

#include "workload.h"

namespace trefoil::bench {
namespace {

Workload box_forces(Scale scale, Random& random) {
  const int boxes = scale.count(32), each = 100, neighbour_count = 9;
  const float alpha = 0.5f;
  const auto atoms = random.reals(boxes * each * 4, -1.0f, 1.0f);
  const auto neighbours = random.whole<int>(boxes * neighbour_count, boxes);
  std::vector<float> forces(atoms.size());
  for (int i = 0; i < boxes * each; i++) {
    for (int k = 0; k < neighbour_count * each; k++) {
      const int j = neighbours[i / each * neighbour_count + k / each] * each + k % each;
      const auto d = [&](int axis) { return atoms[4 * i + axis] - atoms[4 * j + axis]; };
      const float energy =
          atoms[4 * j + 3] * std::exp(-alpha * (d(0) * d(0) + d(1) * d(1) + d(2) * d(2)));
      for (int axis = 0; axis < 3; axis++) forces[4 * i + axis] += 2 * alpha * energy * d(axis);
      forces[4 * i + 3] += energy;
    }
  }
  Workload work;
  work.launch({boxes * 128}, {128},
              {work.output(forces, 1e-3), work.input(atoms), work.input(neighbours),
               neighbour_count, alpha});
  return work;
}

struct Atom {
  float position[3], charge, radius, depth, padding;
};

// Near the points of a lattice, so that no two are close. Positions are multiples of 1/64, which
// keeps squared distances exact: rounding cannot move a pair across the cutoff.
std::vector<Atom> lattice_atoms(int n, Random& random) {
  const auto shifts = random.whole<float>(3 * n, 16);
  const auto values = random.reals(3 * n, 0.2f, 0.4f);
  std::vector<Atom> atoms(n);
  for (int i = 0; i < n; i++) {
    const int cell[] = {i % 12, i / 12 % 12, i / 144};
    for (int axis = 0; axis < 3; axis++)
      atoms[i].position[axis] = cell[axis] + shifts[3 * i + axis] / 64;
    atoms[i].charge = i % 3 ? values[3 * i] : -2 * values[3 * i];
    atoms[i].radius = values[3 * i + 1];
    atoms[i].depth = values[3 * i + 2];
  }
  return atoms;
}

Workload screened_pairs(Scale scale, Random& random) {
  const int n = (scale.side(1536) + 63) / 64 * 64;
  const float kappa = 0.3f, cutoff2 = 49;
  const auto atoms = lattice_atoms(n, random);
  std::vector<float> forces(4 * n);
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < n; j++) {
      const Atom &self = atoms[i], &other = atoms[j];
      const auto d = [&](int axis) { return self.position[axis] - other.position[axis]; };
      const float r2 = d(0) * d(0) + d(1) * d(1) + d(2) * d(2), r = std::sqrt(r2);
      if (r2 >= cutoff2 || i == j) continue;
      const float coulomb = self.charge * other.charge / r * std::exp(-kappa * r);
      const float s6 = std::pow((self.radius + other.radius) / r, 6.0f);
      const float depth = self.depth * other.depth;
      const float strength = (coulomb * (1 + kappa * r) + depth * s6 * (12 * s6 - 6)) / r2;
      for (int axis = 0; axis < 3; axis++) forces[4 * i + axis] += strength * d(axis);
      forces[4 * i + 3] += coulomb + depth * s6 * (s6 - 1);
    }
  }
  Workload work;
  work.launch({n}, {64}, {work.output(forces, 1e-4), work.input(atoms), kappa, cutoff2, n});
  return work;
}

Workload fft_local(Scale scale, Random& random) {
  const int points = 512, rows = scale.count(500);
  const auto in = random.reals(2 * points * rows, -1.0f, 1.0f);
  std::vector<float> out;
  for (int row = 0; row < rows; row++) {
    std::vector<std::complex<double>> data(points), next(points);
    for (int i = 0; i < points; i++)
      data[i] = {in[2 * (row * points + i)], in[2 * (row * points + i) + 1]};
    for (int span = 1; span < points; span *= 2, data.swap(next)) {
      for (int k = 0; k < span; k++) {
        const auto root = std::polar(1.0, -std::numbers::pi * k / span);
        for (int i = k; i < points / 2; i += span) {
          const auto turned = data[i + points / 2] * root;
          next[2 * i - k] = data[i] + turned;
          next[2 * i - k + span] = data[i] - turned;
        }
      }
    }
    for (const auto value : data) out.insert(out.end(), {float(value.real()), float(value.imag())});
  }
  Workload work;
  work.launch({rows * points / 2}, {points / 2}, {work.output(out, 2e-4), work.input(in)});
  return work;
}

Workload kepler(Scale scale, Random& random) {
  const int n = scale.count(50'000);
  const auto means = random.reals(n, -3.0, 3.0), eccentricities = random.reals(n, 0.0, 0.8);
  std::vector<double> places(2 * n);
  for (int i = 0; i < n; i++) {
    const double e = eccentricities[i];
    double anomaly = means[i] + e * std::sin(means[i]);
    for (int turn = 0; turn < 8; turn++) {
      anomaly -= (anomaly - e * std::sin(anomaly) - means[i]) / (1 - e * std::cos(anomaly));
    }
    places[2 * i] = std::atan2(std::sqrt(1 - e * e) * std::sin(anomaly), std::cos(anomaly) - e);
    places[2 * i + 1] = std::log(1 - e * std::cos(anomaly));
  }
  Workload work;
  work.launch({n}, {128},
              {work.output(places, 1e-12), work.input(means), work.input(eccentricities), n});
  return work;
}

}  // namespace

std::vector<Recipe> physics_recipes() {
  return {
      {"box_forces", box_forces},
      {"screened_pairs", screened_pairs},
      {"fft_local", fft_local},
      {"kepler", kepler},
  };
}

}  // namespace trefoil::bench
