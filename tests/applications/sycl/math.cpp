// SYCL's built-in functions, and those of the C++ library that DPC++ links into kernels.

#include <complex>
#include <cstring>

#include "program.h"

namespace {

// `function` takes a float on the device, and a double on the host.
template <typename Function>
void check(Program& program, const std::string& name, double low, double high, Function function) {
  const auto arguments = program.random<float>(1000, low, high);
  auto results = program.shared<float>(arguments.size());
  program.queue.parallel_for(arguments.size(), [=, in = arguments.data(), out = results.data()](
                                                   sycl::id<1> i) { out[i] = function(in[i]); });
  program.queue.wait_and_throw();
  program.expect_each(
      name, results, arguments.size(), [&](size_t i) { return function(double{arguments[i]}); },
      1e-4);
}

void functions(Program& program) {
  check(program, "circular", -9, 9,
        [](auto x) { return sycl::sin(x) + sycl::cos(2 * x) + sycl::atan2(x, x * x + 1); });
  check(program, "powers", 0.1, 9, [](auto x) {
    return sycl::pow(x, x / 4) + sycl::log(x) + sycl::cbrt(x) + sycl::rsqrt(x) + sycl::exp2(x);
  });
  check(program, "special", 0.5, 5,
        [](auto x) { return sycl::erf(x) + sycl::tgamma(x) + sycl::tanh(x) + sycl::asinh(x); });
  check(program, "pieces", 1, 100, [](auto x) {
    int exponent = 0;
    const auto fraction =
        sycl::frexp(x, sycl::address_space_cast<sycl::access::address_space::private_space,
                                                sycl::access::decorated::no>(&exponent));
    return fraction + exponent + sycl::floor(x) + sycl::fmod(x, decltype(x){4}) +
           sycl::popcount(static_cast<unsigned>(x));
  });
  check(program, "<cmath>", 0.1, 3, [](auto x) {
    return std::sin(x) + std::expm1(x) + std::log10(x) + std::hypot(x, x + 1) + std::erfc(x);
  });
  check(program, "<complex>", 0.1, 2, [](auto x) {
    const std::complex z(x, 1 - x);
    return std::abs(std::exp(z) / (z * z + decltype(x){3}));
  });
  check(program, "<cstring>", 1, 2, [](auto x) {
    decltype(x) copies[4];
    std::memset(copies, 0, sizeof copies);
    std::memcpy(&copies[static_cast<int>(2 * x)], &x, sizeof x);
    return copies[2] + 2 * copies[3];
  });
}

template <typename T>
T call_price(T price, T strike, T years) {
  constexpr T rate = 0.02;
  constexpr T volatility = 0.3;
  const auto normal = [](T x) { return T(0.5) * sycl::erfc(x * T(-0.7071067811865476)); };
  const T spread = volatility * sycl::sqrt(years);
  const T upper = (sycl::log(price / strike) + rate * years) / spread + spread / 2;
  return price * normal(upper) - strike * sycl::exp(-rate * years) * normal(upper - spread);
}

void black_scholes(Program& program) {
  constexpr size_t count = 1 << 19;
  const auto prices = program.random<float>(count, 5, 30);
  const auto strikes = program.random<float>(count, 1, 100);
  const auto years = program.random<float>(count, 0.25, 10);
  auto calls = program.shared<float>(count);
  program.run("black_scholes",
              [&, s = prices.data(), k = strikes.data(), t = years.data(), out = calls.data()] {
                program.queue.parallel_for(
                    count, [=](sycl::id<1> i) { out[i] = call_price(s[i], k[i], t[i]); });
              });
  program.expect_each(
      "calls", calls, count,
      [&](size_t i) { return call_price<double>(prices[i], strikes[i], years[i]); }, 1e-4);
}

// In fixed point, so that the host gets the same counts.
int escape_time(int row, int column) {
  const int real = (column - 384) * 21;
  const int imaginary = (row - 256) * 21;
  int turns = 0;
  for (int x = 0, y = 0; turns < 100 && x * x + y * y < 4 << 24; ++turns) {
    const int next = ((x * x - y * y) >> 12) + real;
    y = (x * y >> 11) + imaginary;
    x = next;
  }
  return turns;
}

void mandelbrot(Program& program) {
  constexpr size_t side = 512;
  auto image = program.shared<int>(side * side);
  program.run("mandelbrot", [&, out = image.data()] {
    program.queue.parallel_for(sycl::range(side, side), [=](sycl::item<2> item) {
      out[item.get_linear_id()] = escape_time(item[0], item[1]);
    });
  });
  program.expect_each("image", image, image.size(),
                      [](size_t i) { return escape_time(i / side, i % side); });
}

}  // namespace

int main(int count, char** arguments) {
  Program program(count, arguments);
  functions(program);
  black_scholes(program);
  mandelbrot(program);
  return program.status();
}
