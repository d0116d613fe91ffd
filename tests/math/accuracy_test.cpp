// Each built-in function against the host's long double. --gtest_random_seed=N draws other inputs.

#include <climits>
#include <cmath>
#include <limits>
#include <map>

#include "math/functions.h"
#include "support/fixture.h"
#include "util/concat.h"

namespace trefoil::test {
namespace {

constexpr size_t sample_size = 6144;

std::vector<Operands> draw_sample(const NumberFormat& format) {
  std::mt19937_64 random(GTEST_FLAG_GET(random_seed));
  const std::vector<Real> special = format.special_values();
  const std::vector<int> counts{0, 1, -1, 2, -2, 3, -3, 127, -127, 1024, -1074, INT_MAX, INT_MIN};
  std::vector<Operands> sample;
  for (const Real x : special) {
    for (const Real y : special) {
      sample.push_back(
          {x, y, special[random() % special.size()], counts[sample.size() % counts.size()]});
    }
  }
  while (sample.size() < sample_size) {
    Operands in{format.random_value(random), format.random_value(random),
                format.random_value(random), static_cast<int>(random()) >> (random() % 32)};
    // Powers are hardest where the result is about to overflow or underflow.
    const Real steep = format.highest_exponent / std::log2(std::abs(in.x)) * std::sin(in.n);
    if (sample.size() % 4 == 0 && std::abs(steep) < std::min<Real>(INT_MAX, format.largest())) {
      in.y = format.round(steep);
      in.n = static_cast<int>(steep);
    }
    sample.push_back(in);
  }
  return sample;
}

const std::vector<Operands>& sample_of(const NumberFormat& format) {
  static std::map<std::string, std::vector<Operands>> samples;
  std::vector<Operands>& sample = samples[format.name];
  if (sample.empty()) sample = draw_sample(format);
  return sample;
}

std::string kernel_for(const MathFunction& function, const NumberFormat& format) {
  const std::string& type = format.name;
  return (format.size == 2 ? "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n" : "") +
         ("kernel void k_" + type + "(global " + type + "* values, global const int* counts) {\n" +
          "  typedef " + type + " T; typedef " + type + "2 T2; typedef " + type + "3 T3;" + R"(
            const size_t i = get_global_id(0), size = get_global_size(0);
            const T x = values[i], y = values[size + i], z = values[2 * size + i];
            const int n = counts[i];
            T stored;
            int count;
            values[i] = ()" +
          function.expression + ");\n}\n");
}

class Accuracy : public DeviceTest, public testing::WithParamInterface<MathFunction> {
 protected:
  std::vector<Real> evaluate(cl_program program, const NumberFormat& format) const {
    std::vector<Real> values;
    for (const auto member : {&Operands::x, &Operands::y, &Operands::z}) {
      for (const Operands& in : sample_of(format)) values.push_back(in.*member);
    }
    std::vector<int> counts;
    for (const Operands& in : sample_of(format)) counts.push_back(in.n);

    const auto kernel = create(clCreateKernel, program, ("k_" + format.name).c_str());
    const auto value_buffer = upload(format.encode(values));
    const auto count_buffer = upload(counts);
    set_arguments(kernel, value_buffer, count_buffer);
    launch(kernel, {sample_size});
    return format.decode(download<std::byte>(value_buffer));
  }

  void expect_within(double bound, const std::vector<Real>& results, const NumberFormat& format,
                     bool told_to_flush) const {
    const MathFunction& function = GetParam();
    const bool may_flush =
        told_to_flush ||
        (device_info<cl_device_fp_config>(format.capabilities) & CL_FP_DENORM) == 0 ||
        function.name.starts_with("half_");
    const auto is_flushed = [&](Real value) {
      return may_flush && value != 0 && std::abs(value) < format.smallest_normal();
    };
    const auto is_edge = [](Real value) { return value == 0 || std::isinf(value); };

    Real worst = 0;
    int failures = 0;
    for (size_t i = 0; i < sample_size && failures < 3; ++i) {
      const Operands& in = sample_of(format)[i];
      if (function.is_defined != nullptr && !function.is_defined(in)) continue;
      const Real exact = function.exact(in);
      if (is_flushed(in.x) || is_flushed(in.y) || is_flushed(in.z) || is_flushed(exact)) continue;
      const Real error = format.error(results[i], exact);
      // The specification gives values such as cos(0) and tanh(infinity) exactly.
      const bool is_given = is_edge(in.x) && std::abs(exact) == 1 && *function.options == '\0';
      worst = std::max(worst, error);
      if (error <= (is_given ? 0 : bound)) continue;
      ++failures;
      ADD_FAILURE() << format.name << ": " << static_cast<double>(error) << " ulp" << std::hexfloat
                    << " at x = " << static_cast<double>(in.x)
                    << ", y = " << static_cast<double>(in.y)
                    << ", z = " << static_cast<double>(in.z) << ", n = " << in.n << ": got "
                    << static_cast<double>(results[i]) << " for " << static_cast<double>(exact);
    }
    RecordProperty(format.name, std::to_string(worst));
  }

  void expect_within_bounds(bool told_to_flush) const {
    const MathFunction& function = GetParam();
    std::vector<std::pair<NumberFormat, double>> cases{{float_format, function.bounds[1]}};
    if (function.bounds[0] >= 0 && supports("cl_khr_fp16") && !told_to_flush) {
      cases.emplace_back(half_format, function.bounds[0]);
    }
    if (function.bounds[2] >= 0 && supports("cl_khr_fp64") &&
        std::numeric_limits<Real>::digits > double_format.precision) {
      cases.emplace_back(double_format, function.bounds[2]);
    }
    std::string source;
    for (const auto& [format, bound] : cases) source += kernel_for(function, format);
    const std::string options =
        concat(function.options, told_to_flush ? " -cl-denorms-are-zero" : "");
    const auto program = build(source, options.c_str());
    for (const auto& [format, bound] : cases) {
      expect_within(bound, evaluate(program, format), format, told_to_flush);
    }
  }
};

TEST_P(Accuracy, IsWithinItsBound) { expect_within_bounds(false); }

// A normal result of normal operands must not depend on a denormal on the way.
TEST_P(Accuracy, IsWithinItsBoundWhenFlushing) { expect_within_bounds(true); }

INSTANTIATE_TEST_SUITE_P(Math, Accuracy, testing::ValuesIn(math_functions()),
                         [](const auto& info) { return info.param.name; });

}  // namespace
}  // namespace trefoil::test
