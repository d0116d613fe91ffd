// Specialisation constants, scalar and composite, set on a handler and on a bundle.

#include <array>

#include "program.h"

struct Scale {
  float factor;
  int8_t shift;
  bool negate;
  int64_t bias;
};

namespace {

constexpr sycl::specialization_id<int> radius_id(1);
constexpr sycl::specialization_id<std::array<float, 9>> weights_id;
constexpr sycl::specialization_id<Scale> scale_id(Scale{2, 1, false, 10});

void filter(Program& program, int radius) {
  constexpr size_t count = 1 << 20;
  const std::array<float, 9> weights{1, -2, 3, -4, 5, -6, 7, -8, 9};
  const auto signal = program.random<float>(count + weights.size(), -1, 1);
  auto filtered = program.shared<float>(count);
  const std::string name = "filter_" + std::to_string(2 * radius + 1);
  program.run(name, [&, in = signal.data(), out = filtered.data()] {
    program.queue.submit([&](sycl::handler& handler) {
      handler.set_specialization_constant<radius_id>(radius);
      handler.set_specialization_constant<weights_id>(weights);
      handler.parallel_for(count, [=](sycl::item<1> i, sycl::kernel_handler constants) {
        const int taps = 2 * constants.get_specialization_constant<radius_id>() + 1;
        const auto factors = constants.get_specialization_constant<weights_id>();
        float sum = 0;
        for (int tap = 0; tap < taps; ++tap) sum += factors[tap] * in[i + tap];
        out[i] = sum;
      });
    });
  });
  const auto expected = [&](size_t i) {
    double sum = 0;
    for (int tap = 0; tap <= 2 * radius; ++tap) sum += weights[tap] * signal[i + tap];
    return sum;
  };
  program.expect_each(name, filtered, count, expected, 1e-5);
}

class Scaling;

void on_a_bundle(Program& program) {
  auto result = program.shared<int64_t>(1);
  const auto scaled = [&](const std::optional<Scale>& scale) {
    auto input = sycl::get_kernel_bundle<sycl::bundle_state::input>(
        program.queue.get_context(), {sycl::get_kernel_id<Scaling>()});
    if (scale) input.set_specialization_constant<scale_id>(*scale);
    const auto executable = sycl::link(sycl::compile(input));
    program.queue.submit([&, out = result.data()](sycl::handler& handler) {
      handler.use_kernel_bundle(executable);
      handler.single_task<Scaling>([=](sycl::kernel_handler constants) {
        const Scale given = constants.get_specialization_constant<scale_id>();
        const int64_t value = (static_cast<int64_t>(given.factor * 10) << given.shift) + given.bias;
        *out = given.negate ? -value : value;
      });
    });
    program.queue.wait_and_throw();
    return result[0];
  };
  program.expect("the default", scaled({}) == 50);
  program.expect("a set value", scaled(Scale{0.5F, 3, true, 1LL << 40}) == -40 - (1LL << 40));
}

}  // namespace

int main(int count, char** arguments) {
  Program program(count, arguments);
  filter(program, 1);
  filter(program, 4);
  on_a_bundle(program);
  return program.status();
}
