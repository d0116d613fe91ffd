// half, bfloat16 and double, as scalars and in vectors.

#include <sycl/ext/oneapi/bfloat16.hpp>

#include "program.h"

namespace {

template <typename T>
void axpy(Program& program, const std::string& name, double tolerance) {
  constexpr size_t count = 1 << 20;
  const auto numbers = program.random<float>(2 * count, -2, 2);
  auto inputs = program.shared<T>(2 * count);
  std::copy(numbers.begin(), numbers.end(), inputs.begin());
  auto results = program.shared<T>(count);
  program.run(name, [&, x = inputs.data(), y = inputs.data() + count, out = results.data()] {
    program.queue.parallel_for(count, [=](sycl::id<1> i) { out[i] = T(1.5F) * x[i] + y[i]; });
  });
  const std::vector<float> widened(results.begin(), results.end());
  program.expect_each(
      name, widened, count,
      [&](size_t i) { return 1.5 * float(inputs[i]) + float(inputs[count + i]); }, tolerance);
}

void half_vectors(Program& program) {
  const auto numbers = program.random<float>(4096, 1, 100);
  auto results = program.shared<float>(numbers.size());
  program.queue.parallel_for(1024, [in = numbers.data(), out = results.data()](sycl::id<1> i) {
    const sycl::float4 wide(in[4 * i], in[4 * i + 1], in[4 * i + 2], in[4 * i + 3]);
    const sycl::half4 narrow = wide.convert<sycl::half, sycl::rounding_mode::rte>();
    const sycl::float4 root = sycl::sqrt(narrow).convert<float>();
    for (int lane = 0; lane < 4; ++lane) out[4 * i + lane] = root[lane];
  });
  program.queue.wait_and_throw();
  program.expect_each(
      "half vectors", results, numbers.size(), [&](size_t i) { return std::sqrt(numbers[i]); },
      2e-3);
}

double pull_on(size_t body, const sycl::double4* bodies, size_t count) {
  sycl::double3 force(0);
  const sycl::double3 own = bodies[body].swizzle<0, 1, 2>();
  for (size_t other = 0; other < count; ++other) {
    const sycl::double3 apart = sycl::double3(bodies[other].swizzle<0, 1, 2>()) - own;
    const double inverse = 1 / sycl::sqrt(sycl::dot(apart, apart) + 0.01);
    force += apart * (bodies[other].w() * inverse * inverse * inverse);
  }
  return force.x() + 2 * force.y() + 3 * force.z();
}

void gravity(Program& program) {
  constexpr size_t count = 1024;
  const auto numbers = program.random<double>(4 * count, 0, 1);
  const auto* bodies = reinterpret_cast<const sycl::double4*>(numbers.data());
  auto pulls = program.shared<double>(count);
  program.run("gravity", [&, out = pulls.data()] {
    program.queue.parallel_for(count, [=](sycl::id<1> i) { out[i] = pull_on(i, bodies, count); });
  });
  program.expect_each(
      "gravity", pulls, count, [&](size_t i) { return pull_on(i, bodies, count); }, 1e-10);
}

}  // namespace

int main(int count, char** arguments) {
  Program program(count, arguments);
  axpy<sycl::ext::oneapi::bfloat16>(program, "axpy_bfloat16", 2e-2);
  if (program.has(sycl::aspect::fp16)) {
    axpy<sycl::half>(program, "axpy_half", 3e-3);
    half_vectors(program);
  }
  if (program.has(sycl::aspect::fp64)) gravity(program);
  return program.status();
}
