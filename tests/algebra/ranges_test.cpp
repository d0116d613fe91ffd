// What Mesa infers about a float is the condition of many rules, and llvmpipe trusts it too.

#include <gtest/gtest.h>

#include <cmath>

#include "algebra/formula.h"
#include "compiler/nir/nir_range_analysis.h"

namespace trefoil::test {
namespace {

bool is_within(double number, ssa_ranges range) {
  switch (range) {
    case lt_zero: return number < 0;
    case le_zero: return number <= 0;
    case gt_zero: return number > 0;
    case ge_zero: return number >= 0;
    case ne_zero: return number != 0;
    case eq_zero: return number == 0;
    default: return true;
  }
}

// The range and being whole say nothing of a NaN.
bool holds(const ssa_result_range& claim, double number) {
  if (std::isnan(number)) return !claim.is_a_number && !claim.is_finite;
  return is_within(number, claim.range) && (!claim.is_finite || std::isfinite(number)) &&
         (!claim.is_integral || number == std::floor(number));
}

ssa_result_range analyse(Sketch& sketch) {
  const nir_def* user = nir_fneg(&sketch.b, sketch.result());
  return nir_analyze_range(_mesa_pointer_hash_table_create(sketch.shader()),
                           nir_instr_as_alu(user->parent_instr), 0);
}

TEST(Ranges, HoldAtTheEdges) {
  Random random(GTEST_FLAG_GET(random_seed));
  int failures = 0;
  for (int round = 0; round < 40000 && failures < 12; ++round) {
    const unsigned bit_size = random.among({16, 32, 32, 64});
    Sketch sketch;
    sketch.set_result(sketch.float_expression(random, Values::edges, bit_size, 1 + round % 4));
    const ssa_result_range claim = analyse(sketch);
    Formula formula(sketch);
    for (int sample = 0; sample < 16; ++sample) {
      const std::vector<Vector> inputs = draw_inputs(sketch, random, Values::edges);
      const std::vector<Vector> results = formula.evaluate(inputs);
      if (results.empty() || holds(claim, nir_const_value_as_float(results[0][0], bit_size))) {
        continue;
      }
      ADD_FAILURE() << "range " << int{claim.range} << ", whole " << claim.is_integral
                    << ", finite " << claim.is_finite << ", a number " << claim.is_a_number
                    << " is claimed of" << describe(results[0], *sketch.result()) << " at"
                    << describe(sketch, inputs) << " in\n"
                    << nir_shader_as_str(sketch.shader(), sketch.shader());
      ++failures;
      break;
    }
  }
}

}  // namespace
}  // namespace trefoil::test
