// Each algebraic rule of Mesa, under each math option, must leave a result that OpenCL allows.
// --gtest_random_seed=N draws other expressions and values.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "algebra/exemptions.h"
#include "algebra/formula.h"
#include "algebra/instance.h"
#include "lower/float_rules.h"
#include "util/concat.h"

extern "C" {
bool brw_nir_lower_fsign(nir_shader* shader);
}

namespace trefoil::test {
namespace {

struct Build {
  const char* text;
  bool contraction_off;
  compiler::CodeOptions options = compiler::parse_options(text, compiler::Step::build).code;

  bool may_round_otherwise() const { return options.unsafe_math && !contraction_off; }
};

const Build& draw_build(Random& random) {
  // The strictest is drawn most, since what is right there is right everywhere.
  static const std::vector<Build> builds{
      {"", false},
      {"", false},
      {"", false},
      {"", true},
      {"-cl-mad-enable", false},
      {"-cl-denorms-are-zero", false},
      {"-cl-no-signed-zeros", false},
      {"-cl-finite-math-only", false},
      {"-cl-unsafe-math-optimizations", false},
      {"-cl-fast-relaxed-math", false},
      {"-cl-fast-relaxed-math -cl-denorms-are-zero", false},
      {"-cl-fast-relaxed-math", true},
  };
  return builds[random.below(builds.size())];
}

// Many passes make instructions with no marks, and a library function keeps its own marks in a
// kernel of any options. So either the shader or the instruction alone must be enough.
void mark(Sketch& sketch, const Build& build, Random& random) {
  unsigned controls = lower::float_controls(build.options, lower::Target::generic());
  unsigned preserved = lower::preserved_values(build.options);
  switch (random.below(3)) {
    case 0: controls &= ~preserved; break;
    case 1: preserved = 0; break;
    default: break;
  }
  sketch.shader()->info.float_controls_execution_mode = controls;
  sketch.b.fp_fast_math = preserved;
  sketch.b.exact = build.contraction_off;
}

class Audit {
 public:
  Audit(const Rule& rule, uint64_t seed)
      : rule_(rule), has_floats_(rule.has_floats()), random_(seed) {}

  // What is wrong with the rule, or nothing.
  std::string run() {
    const bool has_choices = std::ranges::any_of(rule_.pattern(), [](const auto* node) {
      return node->value.type == nir_search_value_variable &&
             (node->variable.is_constant || node->variable.cond_index >= 0);
    });
    const unsigned wanted = (has_choices ? 128 : 16) * (has_floats_ ? 3 : 1);
    samples_ = has_choices ? 16 : 64;
    for (unsigned tries = 0; compared_ < wanted && tries < (compared_ == 0 ? 20000 : 2000);
         ++tries) {
      if (std::string fault = try_once(); !fault.empty()) return fault;
    }
    return compared_ == 0 ? "no expression was found that it rewrites" : "";
  }

 private:
  std::string try_once() {
    const Build& build = draw_build(random_);
    const Values values = has_floats_ && build.may_round_otherwise() ? Values::tame : Values::edges;
    Sketch sketch;
    mark(sketch, build, random_);
    if (!draw_instance(sketch, rule_, random_, values)) return "";
    Formula before(sketch);
    if (!rule_.apply(sketch.shader())) return "";
    Formula after(sketch);

    const Assumptions assumptions{build.options.no_signed_zeros,
                                  build.options.finite_math || values == Values::tame};
    const nir_def& shape = *sketch.result();
    bool any_defined = false;
    for (unsigned sample = 0; sample < samples_; ++sample) {
      const std::vector<Vector> inputs = draw_inputs(sketch, random_, values);
      const std::vector<Vector> allowed = before.evaluate(inputs, assumptions);
      if (allowed.empty()) continue;
      any_defined = true;
      const std::vector<Vector> results = after.evaluate(inputs);
      const auto wrong = std::ranges::find_if(results, [&](const Vector& result) {
        return std::ranges::none_of(
            allowed, [&](const Vector& right) { return agree(result, right, shape, build); });
      });
      if (wrong == results.end() && !results.empty()) continue;
      return concat("with options '", build.text, "' it gives",
                    results.empty() ? " an undefined value" : describe(*wrong, shape), " for",
                    describe(allowed[0], shape), " at", describe(sketch, inputs), " in\n",
                    nir_shader_as_str(sketch.shader(), sketch.shader()));
    }
    compared_ += any_defined;
    return "";
  }

  bool agree(const Vector& result, const Vector& right, const nir_def& shape,
             const Build& build) const {
    const unsigned size = shape.bit_size;
    const auto same = [&](nir_const_value first, nir_const_value second) {
      if (nir_const_value_as_uint(first, size) == nir_const_value_as_uint(second, size))
        return true;
      if (!has_floats_ || size < 16) return false;
      const double x = nir_const_value_as_float(first, size);
      const double y = nir_const_value_as_float(second, size);
      if (build.may_round_otherwise()) {
        // Even tame products can overflow a half in another order.
        return std::abs(x - y) <= (1 + std::abs(y)) / 64 || (size == 16 && std::isinf(x));
      }
      return (std::isnan(x) && std::isnan(y)) || (x == y && build.options.no_signed_zeros);
    };
    return std::equal(result.begin(), result.begin() + shape.num_components, right.begin(), same);
  }

  const Rule& rule_;
  const bool has_floats_;
  Random random_;
  unsigned samples_ = 0;
  unsigned compared_ = 0;
};

struct RuleSet {
  const char* name;
  Pass pass;

  friend void PrintTo(const RuleSet& set, std::ostream* out) { *out << set.name; }
};

const std::vector<RuleSet> rule_sets{
    {"Main", nir_opt_algebraic},
    {"BeforeFfma", nir_opt_algebraic_before_ffma},
    {"BeforeLowerInt64", nir_opt_algebraic_before_lower_int64},
    {"Late", nir_opt_algebraic_late},
    {"SourceModifiers", nir_opt_algebraic_distribute_src_mods},
#ifdef HAVE_IRIS
    {"Iris", brw_nir_lower_fsign},
#endif
};

class Rules : public testing::TestWithParam<RuleSet> {};

TEST_P(Rules, GiveOnlyResultsThatOpenCLAllows) {
  const std::vector<Rule> rules = rules_of(GetParam().pass);
  ASSERT_FALSE(rules.empty());
  uint64_t seed = uint64_t(GTEST_FLAG_GET(random_seed)) << 32;
  int audited = 0;
  for (const Rule& rule : rules) {
    if (is_exempt(rule)) continue;
    ++audited;
    const std::string fault = Audit(rule, ++seed).run();
    if (!fault.empty()) ADD_FAILURE() << "rule " << rule.text() << ": " << fault;
  }
  RecordProperty("rules", int(rules.size()));
  RecordProperty("audited", audited);
}

INSTANTIATE_TEST_SUITE_P(Sets, Rules, testing::ValuesIn(rule_sets),
                         [](const auto& info) { return info.param.name; });

}  // namespace
}  // namespace trefoil::test
