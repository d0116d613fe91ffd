// The algorithms of work-groups.

#include <numeric>

#include "program.h"

namespace {

constexpr size_t size = 128;

// Fills `out` with `function(item, value)` for each value.
template <typename T, typename Function>
void map(Program& program, const Shared<T>& values, Shared<T>& results, Function function) {
  program.queue.parallel_for(sycl::nd_range<1>(values.size(), size),
                             [=, in = values.data(), out = results.data()](sycl::nd_item<1> item) {
                               const size_t index = item.get_global_id(0);
                               out[index] = function(item.get_group(), in[index]);
                             });
}

template <typename T, typename Operation>
void reduce_and_scan(Program& program, const std::string& name, Operation operation) {
  constexpr T identity = sycl::known_identity_v<Operation, T>;
  const auto values = program.random<T>(4 * size, 1, std::is_integral_v<T> ? 100 : 1.02);
  auto results = program.shared<T>(values.size());
  const auto check = [&](const std::string& kind, auto function, auto terms) {
    map(program, values, results, function);
    program.queue.wait_and_throw();
    const auto expected = [&](size_t i) {
      const auto first = values.begin() + i / size * size;
      return std::accumulate(first, first + terms(i % size), identity, operation);
    };
    program.expect_each(kind + name, results, values.size(), expected,
                        std::is_integral_v<T> ? 0 : 1e-5);
  };
  check(
      "reduction, ", [=](auto group, T x) { return reduce_over_group(group, x, operation); },
      [](size_t) { return size; });
  check(
      "inclusive scan, ",
      [=](auto group, T x) { return inclusive_scan_over_group(group, x, operation); },
      [](size_t own) { return own + 1; });
  check(
      "exclusive scan, ",
      [=](auto group, T x) { return exclusive_scan_over_group(group, x, operation); },
      [](size_t own) { return own; });
}

void votes_and_broadcasts(Program& program) {
  auto values = program.shared<int>(3 * size);
  std::iota(values.begin(), values.end(), 0);
  auto results = program.shared<int>(values.size());
  map(program, values, results, [](auto group, int x) {
    return group_broadcast(group, x, 5) * 8 + any_of_group(group, x == 130) * 4 +
           all_of_group(group, x < 300) * 2 + none_of_group(group, x == 0);
  });
  program.queue.wait_and_throw();
  program.expect_each("votes", results, values.size(), [](size_t i) {
    const size_t group = i / size;
    return (group * size + 5) * 8 + (group == 1) * 4 + (group < 2) * 2 + (group != 0);
  });
}

void prefix_sums(Program& program) {
  const auto values = program.random<int>(1 << 20, 0, 1000);
  auto sums = program.shared<int>(values.size());
  program.run("prefix_sums", [&] {
    map(program, values, sums,
        [](auto group, int x) { return inclusive_scan_over_group(group, x, sycl::plus<>()); });
  });
  program.expect_each("prefix sums", sums, values.size(),
                      [&](size_t i) { return values[i] + (i % size ? sums[i - 1] : 0); });
}

void softmax(Program& program) {
  constexpr size_t rows = 1024;
  constexpr size_t columns = 1000;
  const auto scores = program.random<float>(rows * columns, -4, 4);
  auto shares = program.shared<float>(scores.size());
  program.run("softmax", [&, in = scores.data(), out = shares.data()] {
    program.queue.parallel_for(sycl::nd_range<1>(rows * size, size), [=](sycl::nd_item<1> item) {
      const auto group = item.get_group();
      const size_t first = item.get_group(0) * columns;
      const float top = joint_reduce(group, in + first, in + first + columns, sycl::maximum<>());
      float sum = 0;
      for (size_t at = first + item.get_local_id(0); at < first + columns; at += size) {
        sum += out[at] = sycl::exp(in[at] - top);
      }
      sum = reduce_over_group(group, sum, sycl::plus<>());
      for (size_t at = first + item.get_local_id(0); at < first + columns; at += size)
        out[at] /= sum;
    });
  });
  std::vector<double> sums(rows);
  for (size_t i = 0; i < scores.size(); ++i) sums[i / columns] += std::exp(double{scores[i]});
  program.expect_each(
      "softmax", shares, scores.size(),
      [&](size_t i) { return std::exp(double{scores[i]}) / sums[i / columns]; }, 1e-7);
}

}  // namespace

int main(int count, char** arguments) {
  Program program(count, arguments);
  reduce_and_scan<float>(program, "sum of floats", sycl::plus<float>());
  reduce_and_scan<float>(program, "product of floats", sycl::multiplies<float>());
  reduce_and_scan<int>(program, "least int", sycl::minimum<int>());
  reduce_and_scan<uint64_t>(program, "product of longs", sycl::multiplies<uint64_t>());
  reduce_and_scan<unsigned>(program, "xor", sycl::bit_xor<unsigned>());
  reduce_and_scan<uint8_t>(program, "greatest byte", sycl::maximum<uint8_t>());
  votes_and_broadcasts(program);
  prefix_sums(program);
  softmax(program);
  return program.status();
}
