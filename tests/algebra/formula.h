#pragma once

// The host's model of a sketch. Each operation is the C expression that defines it in NIR, which
// folding_test.cpp checks in turn. What OpenCL leaves open is added here.

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "algebra/sketch.h"

namespace trefoil::test {

using Vector = std::array<nir_const_value, NIR_MAX_VEC_COMPONENTS>;

// A value for each input of a sketch.
std::vector<Vector> draw_inputs(const Sketch& sketch, Random& random, Values values);
std::string describe(const Vector& value, const nir_def& shape);
std::string describe(const Sketch& sketch, const std::vector<Vector>& inputs);

struct Assumptions {
  bool no_signed_zeros = false;
  bool finite = false;
};

// A copy of what the sketch computes now, which stays as it is when the shader is rewritten.
class Formula {
 public:
  explicit Formula(const Sketch& sketch);

  // Every result that OpenCL permits: fmin and fmax may give either of two zeros. It is empty if
  // the result is undefined, or the inputs break an assumption.
  std::vector<Vector> evaluate(const std::vector<Vector>& inputs, Assumptions assumptions = {});

 private:
  struct Operand {
    size_t step;
    unsigned components;
    std::array<uint8_t, NIR_MAX_VEC_COMPONENTS> swizzle;
  };
  struct Step {
    unsigned bit_size;
    unsigned components;
    std::optional<size_t> input;
    std::optional<nir_op> op;  // With neither, it is a constant.
    std::vector<Operand> operands;
    unsigned operand_bit_size = 32;  // Of those whose size the operation leaves open.
    bool no_signed_wrap = false;
    Vector value{};
    bool defined = true;
  };

  size_t add(const Sketch& sketch, nir_def* value);
  void perform(Step& step, Assumptions assumptions, double zero_of_tie);

  std::vector<Step> steps_;
  bool met_tie_ = false;
};

}  // namespace trefoil::test
