#pragma once

// A shader that computes one value from some inputs.

#include <span>
#include <vector>

#include "algebra/values.h"
#include "compiler/nir/nir_builder.h"
#include "lower/shader.h"

namespace trefoil::test {

// An undefined value stands for it, since a rule can assume nothing of one.
struct Input {
  nir_def* value;
  bool is_float;
};

class Sketch {
 public:
  Sketch();

  nir_shader* shader() const { return shader_.get(); }
  const std::vector<Input>& inputs() const { return inputs_; }
  nir_def* result() const { return use_->src[0].ssa; }

  nir_def* input(bool as_float, unsigned bit_size, unsigned components = 1);
  nir_def* constant(Random& random, Values values, bool as_float, unsigned bit_size,
                    unsigned components = 1);
  // Arithmetic of the kinds from which Mesa infers a sign, a whole number, or that there is no NaN.
  nir_def* float_expression(Random& random, Values values, unsigned bit_size, unsigned depth);
  void set_result(nir_def* value) { use_ = nir_use(&b, value); }

  nir_builder b;

 private:
  lower::Shader shader_;
  std::vector<Input> inputs_;
  nir_intrinsic_instr* use_ = nullptr;
};

}  // namespace trefoil::test
