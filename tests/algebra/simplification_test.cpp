// The audit would pass if no rule ran. These are the ones that each option is meant to allow.

#include <gtest/gtest.h>

#include "algebra/sketch.h"
#include "lower/float_rules.h"

namespace trefoil::test {
namespace {

using Expression = nir_def* (*)(nir_builder* b, nir_def* x);

int operations_left(const char* options, Expression expression) {
  const compiler::CodeOptions code = compiler::parse_options(options, compiler::Step::build).code;
  Sketch sketch;
  nir_shader* shader = sketch.shader();
  shader->info.float_controls_execution_mode =
      lower::float_controls(code, lower::Target::generic());
  sketch.set_result(expression(&sketch.b, sketch.input(true, 32)));
  while (nir_opt_algebraic(shader)) nir_opt_constant_folding(shader);
  nir_opt_dce(shader);
  return int(lower::instructions_of(nir_shader_get_entrypoint(shader), nir_instr_type_alu).size());
}

nir_def* plus(nir_builder* b, nir_def* x, float y) { return nir_fadd(b, x, nir_imm_float(b, y)); }
nir_def* times(nir_builder* b, nir_def* x, float y) { return nir_fmul(b, x, nir_imm_float(b, y)); }

TEST(Simplification, NeedsNoOptionWhereItIsExact) {
  const std::vector<Expression> expressions{
      [](nir_builder* b, nir_def* x) { return nir_fsqrt(b, plus(b, x, -0.0F)); },
      [](nir_builder* b, nir_def* x) { return nir_fsqrt(b, times(b, x, 1)); },
      [](nir_builder* b, nir_def* x) { return nir_fabs(b, nir_fabs(b, nir_fneg(b, x))); },
      [](nir_builder* b, nir_def* x) { return nir_ffloor(b, nir_ftrunc(b, x)); },
      [](nir_builder* b, nir_def* x) { return nir_flt_imm(b, nir_fneg(b, x), 2); },
      [](nir_builder* b, nir_def* x) {
        return nir_fmin(b, nir_fmax(b, x, nir_imm_float(b, 0)), nir_imm_float(b, 1));
      },
  };
  for (size_t index = 0; index < expressions.size(); ++index) {
    EXPECT_EQ(operations_left("", expressions[index]), 1) << "expression " << index;
  }
}

TEST(Simplification, DropsAnAddedZeroWithNoSignedZeros) {
  const auto sum = [](nir_builder* b, nir_def* x) { return nir_fsqrt(b, plus(b, x, 0)); };
  EXPECT_EQ(operations_left("", sum), 2);
  EXPECT_EQ(operations_left("-cl-no-signed-zeros", sum), 1);
}

TEST(Simplification, ReordersWithRelaxedMathWhetherOrNotItFlushes) {
  const auto sum = [](nir_builder* b, nir_def* x) { return plus(b, plus(b, x, 1), 2); };
  EXPECT_EQ(operations_left("-cl-denorms-are-zero", sum), 2);
  EXPECT_EQ(operations_left("-cl-fast-relaxed-math", sum), 1);
  EXPECT_EQ(operations_left("-cl-fast-relaxed-math -cl-denorms-are-zero", sum), 1);
}

}  // namespace
}  // namespace trefoil::test
