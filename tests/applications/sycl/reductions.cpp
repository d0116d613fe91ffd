// sycl::reduction, over plain ranges and nd_ranges.

#include <numeric>

#include "program.h"

namespace {

constexpr size_t count = 1 << 20;
const sycl::property_list fresh{sycl::property::reduction::initialize_to_identity()};

void dot_product(Program& program) {
  const auto left = program.random<float>(count, 0, 1);
  const auto right = program.random<float>(count, 0, 1);
  auto sum = program.shared<float>(1);
  program.run("dot_product", [&, a = left.data(), b = right.data()] {
    program.queue.parallel_for(sycl::range(count),
                               sycl::reduction(sum.data(), sycl::plus<>(), fresh),
                               [=](sycl::id<1> i, auto& total) { total += a[i] * b[i]; });
  });
  const double expected = std::inner_product(left.begin(), left.end(), right.begin(), 0.0);
  program.expect_each(
      "dot product", sum, 1, [&](size_t) { return expected; }, 1e-3);
}

void sum_and_maximum(Program& program) {
  const auto values = program.random<int>(count, -1000, 1e6);
  auto sum = program.shared<int64_t>(1);
  auto most = program.shared<int>(1);
  program.run("sum_and_maximum", [&, in = values.data()] {
    program.queue.parallel_for(sycl::nd_range<1>(count, 256),
                               sycl::reduction(sum.data(), sycl::plus<>(), fresh),
                               sycl::reduction(most.data(), sycl::maximum<>(), fresh),
                               [=](sycl::nd_item<1> item, auto& total, auto& top) {
                                 total += in[item.get_global_id(0)];
                                 top.combine(in[item.get_global_id(0)]);
                               });
  });
  program.expect("sum", sum[0] == std::accumulate(values.begin(), values.end(), int64_t{0}));
  program.expect("maximum", most[0] == *std::max_element(values.begin(), values.end()));
}

struct Least {
  float value;
  int index;
};

void position_of_the_least(Program& program) {
  const auto values = program.random<float>(count, 1, 2);
  auto least = program.shared<Least>(1);
  const auto lesser = [](Least a, Least b) {
    return a.value < b.value || (a.value == b.value && a.index < b.index) ? a : b;
  };
  program.run("position_of_the_least", [&, in = values.data()] {
    program.queue.parallel_for(sycl::range(count),
                               sycl::reduction(least.data(), Least{3, 0}, lesser, fresh),
                               [=](sycl::id<1> i, auto& best) {
                                 best.combine({in[i], static_cast<int>(i)});
                               });
  });
  program.expect("position",
                 least[0].index == std::min_element(values.begin(), values.end()) - values.begin());
}

void into_a_span_and_a_buffer(Program& program) {
  auto bins = program.shared<int>(8);
  program.queue.parallel_for(sycl::range(8000),
                             sycl::reduction(sycl::span<int, 8>(bins.data(), 8), sycl::plus<>()),
                             [](sycl::id<1> i, auto& counts) { counts[i % 8] += i % 8; });
  program.queue.wait_and_throw();
  program.expect_each("span", bins, 8, [](size_t i) { return 1000 * i; });

  int total = 5;
  {
    sycl::buffer result(&total, sycl::range(1));
    program.queue.submit([&](sycl::handler& handler) {
      handler.parallel_for(sycl::range(30, 70), sycl::reduction(result, handler, sycl::plus<>()),
                           [](sycl::item<2> item, auto& sum) { sum += item.get_linear_id(); });
    });
  }
  program.expect("buffer", total == 5 + 2100 * 2099 / 2);
}

}  // namespace

int main(int argument_count, char** arguments) {
  Program program(argument_count, arguments);
  dot_product(program);
  sum_and_maximum(program);
  position_of_the_least(program);
  into_a_span_and_a_buffer(program);
  return program.status();
}
