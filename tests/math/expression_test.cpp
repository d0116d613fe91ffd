// Expressions that a careless compiler simplifies, against the host's arithmetic. tests/algebra
// audits the rules one by one, and this checks all that a driver does to a kernel.

#include <bit>
#include <cmath>
#include <limits>

#include "support/fixture.h"
#include "util/concat.h"

namespace trefoil::test {
namespace {

using std::ceil, std::fabs, std::floor, std::fmax, std::fmin, std::rint, std::sqrt, std::trunc;

template <typename T>
struct Expression {
  const char* text;
  T (*on_host)(T x, T y);
};

// Each is both C++ and OpenCL C, and has no product that could be fused with a sum.
#define BOTH(text)                                                                \
  {                                                                               \
#text, []([[maybe_unused]] T x, [[maybe_unused]] T y) -> T { return (text); } \
  }

template <typename T>
const std::vector<Expression<T>> expressions{
    // Zeros that are equal and not the same
    BOTH(x < 0 ? (T)-1 : (T)0),
    BOTH(x < 0 ? (T)0 : (T)-1),
    BOTH(x < 0 ? (T)1 : -(T)0),
    BOTH(x < 0 ? -(T)0 : (T)1),
    BOTH(1 / (x < y ? (T)-1 : (T)0)),
    BOTH(fabs(sqrt(x))),
    BOTH(fabs(ceil(-fabs(x)) * -1)),
    BOTH(fabs(fabs(x) * (T)0 * y)),
    BOTH((x > 0 ? (T)1 : (T)0) - (x < 0 ? (T)1 : (T)0)),
    BOTH(trunc(x)),
    BOTH(ceil(x)),
    BOTH(rint(x)),
    // Arithmetic with zero, one and itself
    BOTH(x + 0),
    BOTH(0 + x),
    BOTH(0 - x),
    BOTH(x - -(T)0),
    BOTH(x - x),
    BOTH(x * 0),
    BOTH(x / x),
    BOTH(0 / x),
    BOTH(x / (T)0),
    BOTH(-(x - y)),
    BOTH(x + y - x),
    // NaN and infinity
    BOTH(x < 0 ? (T)0 : sqrt(x)),
    BOTH(x < y ? x : y),
    BOTH(x < 0 ? -x : x),
    BOTH((T)((x < y) & (x < 1))),
    BOTH((T)(x - y == 0)),
    BOTH((T)(x + 1 > 1)),
    BOTH(fmin(x + (T)INFINITY, y + (T)INFINITY)),
    BOTH(fmax((x < 0 ? (T)INFINITY : (T)1) * (y < 0 ? (T)0 : (T)1), (T)-1)),
    BOTH((T)((x < 0 ? (T)INFINITY : (T)1) * (y < 0 ? (T)0 : (T)1) >= 0)),
};

class Expressions : public DeviceTest {
 protected:
  template <typename T>
  void expect_as_on_host(const char* type, const char* options) const {
    constexpr T infinity = std::numeric_limits<T>::infinity();
    const std::vector<T> edges{0, -T{0}, 1, -1, 0.25, -0.25, 0x1p-60, 4, infinity, -infinity, NAN};
    const size_t pairs = edges.size() * edges.size();

    // Each has operands of its own, since many rules apply only to a value that is used once.
    std::string source =
        concat("typedef ", type, " T;\nkernel void k(global T* xs, global T* ys) {");
    std::vector<T> xs;
    std::vector<T> ys;
    for (const Expression<T>& expression : expressions<T>) {
      source += concat("{ size_t i = get_global_id(0) + ", xs.size(),
                       "; T x = xs[i], y = ys[i]; xs[i] = ", expression.text, "; }\n");
      for (size_t pair = 0; pair < pairs; ++pair) {
        xs.push_back(edges[pair % edges.size()]);
        ys.push_back(edges[pair / edges.size()]);
      }
    }
    const auto kernel = build_kernel(source + "}", options);
    const auto x_buffer = upload(xs);
    const auto y_buffer = upload(ys);
    set_arguments(kernel, x_buffer, y_buffer);
    launch(kernel, {pairs});
    const std::vector<T> results = download<T>(x_buffer);

    const bool signs_count = !std::string_view(options).ends_with("zeros");
    for (size_t index = 0; index < results.size(); ++index) {
      const Expression<T>& expression = expressions<T>[index / pairs];
      const T right = expression.on_host(xs[index], ys[index]);
      const T result = results[index];
      // A zero of either sign may have been a divisor.
      const bool sign_is_free = !signs_count && (right == 0 || std::isinf(right));
      if (std::isnan(right) ? std::isnan(result)
                            : fabs(result) == fabs(right) &&
                                  (sign_is_free || std::signbit(result) == std::signbit(right))) {
        continue;
      }
      ADD_FAILURE() << expression.text << " is " << result << " and not " << right
                    << " at x = " << xs[index] << ", y = " << ys[index] << " for " << type << ' '
                    << options;
      index += pairs - 1 - index % pairs;
    }
  }

  // Whether a loop that counts in float turns as often as the host's.
  void expect_turns(float step, float limit) const {
    const auto kernel =
        build_kernel(concat("kernel void k(global int* turns) { for (float x = 0; x < as_float(",
                            std::bit_cast<int>(limit), "); x += as_float(",
                            std::bit_cast<int>(step), ")) ++*turns; }"));
    const auto turns = upload(std::vector{0});
    set_arguments(kernel, turns);
    launch(kernel, {1});
    int right = 0;
    for (float x = 0; x < limit; x += step) ++right;
    EXPECT_EQ(download<int>(turns)[0], right) << "steps of " << step << " up to " << limit;
  }
};

TEST_F(Expressions, KeepSignsAndNaNs) {
  for (const char* options :
       {"", "-cl-mad-enable", "-cl-denorms-are-zero", "-cl-no-signed-zeros"}) {
    expect_as_on_host<float>("float", options);
  }
  if (supports("cl_khr_fp64")) expect_as_on_host<double>("double", "");
}

TEST_F(Expressions, AFloatCounterIsRoundedAtEachStep) {
  expect_turns(0.01F, 0.1F);
  expect_turns(0.01F, 10 * 0.01F);
  expect_turns(0.1F, 7 * 0.1F);
  expect_turns(0.1F, 0.9000001F);
  expect_turns(0.7F, 7);
}

TEST_F(Expressions, ALongIsRoundedTwiceOnItsWayThroughDouble) {
  if (!supports("cl_khr_fp64")) GTEST_SKIP() << "the device has no double";
  const auto kernel = build_kernel("kernel void k(global long* n) { *n = (float)(double)*n; }");
  const auto number = upload(std::vector<cl_long>{(1LL << 60) + (1LL << 36) + 1});
  set_arguments(kernel, number);
  launch(kernel, {1});
  EXPECT_EQ(download<cl_long>(number)[0], 1LL << 60);
}

}  // namespace
}  // namespace trefoil::test
