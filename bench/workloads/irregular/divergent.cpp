// Loops whose length differs much between neighbouring work-items.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "workload.h"

namespace trefoil::bench {
namespace {

Workload primes(Scale scale, Random&) {
  const int n = scale.count(100'000);
  const cl_uint first = 1'000'000, end = first + n;
  std::vector<cl_uchar> is_prime(n, 1);
  for (cl_uint factor = 2; factor * factor < end; factor++) {
    for (cl_uint i = (first + factor - 1) / factor * factor; i < end; i += factor) {
      is_prime[i - first] = 0;
    }
  }
  Workload work;
  work.launch({n}, {128}, {work.output(is_prime), first, n});
  return work;
}

float soft_shadow(const float* direction, float far) {
  float t = 0.1f, shade = 1;
  for (int turn = 0; turn < 500; turn++) {
    const auto offset = [&](float origin, int axis) {
      const float position = origin + t * direction[axis];
      return position - std::rint(position);
    };
    const float gap = std::hypot(offset(0.5f, 0), offset(0.4f, 1), offset(0.3f, 2)) - 0.3f;
    shade = std::min(shade, 8 * (gap - 0.001f) / t);
    if (shade <= 0 || t >= far) break;
    t = std::min(t + gap, far);
  }
  return std::max(shade, 0.0f);
}

Workload ray_march(Scale scale, Random& random) {
  const int n = scale.count(30'000);
  const float far = 10;
  auto directions = random.reals(4 * n, -1.0f, 1.0f);
  std::vector<float> light(n);
  for (int i = 0; i < n; i++) {
    float* direction = &directions[4 * i];
    const float length = std::hypot(direction[0], direction[1], direction[2]);
    for (int axis = 0; axis < 3; axis++) direction[axis] /= length;
    light[i] = soft_shadow(direction, far);
  }
  Workload work;
  work.launch({n}, {64}, {work.output(light, 2e-3), work.input(directions), far, n});
  return work;
}

Workload gcd(Scale scale, Random& random) {
  const int n = scale.count(60'000);
  auto pairs = random.whole<cl_uint>(2 * n, 30'000);
  for (cl_uint& value : pairs) value++;
  std::vector<cl_uint> divisors(n);
  for (int i = 0; i < n; i++) divisors[i] = std::gcd(pairs[2 * i], pairs[2 * i + 1]);
  Workload work;
  work.launch({n}, {256}, {work.output(divisors), work.input(pairs), n});
  return work;
}

}  // namespace

std::vector<Recipe> divergent_recipes() {
  return {{"primes", primes}, {"ray_march", ray_march}, {"gcd", gcd}};
}

}  // namespace trefoil::bench
