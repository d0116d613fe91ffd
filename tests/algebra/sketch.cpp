#include "algebra/sketch.h"

#include <array>

#include "lower/nir_tools.h"

namespace trefoil::test {
namespace {

nir_builder start_kernel() {
  static const nir_shader_compiler_options options{};
  lower::hold_types();
  return nir_builder_init_simple_shader(MESA_SHADER_KERNEL, &options, nullptr);
}

}  // namespace

Sketch::Sketch() : b(start_kernel()), shader_(b.shader) {}

nir_def* Sketch::input(bool as_float, unsigned bit_size, unsigned components) {
  return inputs_.emplace_back(Input{nir_undef(&b, components, bit_size), as_float}).value;
}

nir_def* Sketch::constant(Random& random, Values values, bool as_float, unsigned bit_size,
                          unsigned components) {
  std::array<nir_const_value, NIR_MAX_VEC_COMPONENTS> numbers{};
  for (nir_const_value& number : std::span(numbers).first(components)) {
    number = draw(random, values, as_float, bit_size);
  }
  return nir_build_imm(&b, components, bit_size, numbers.data());
}

nir_def* Sketch::float_expression(Random& random, Values values, unsigned bit_size,
                                  unsigned depth) {
  if (depth == 0) {
    switch (random.below(8)) {
      case 0: return nir_b2fN(&b, input(false, 1), bit_size);
      case 1: return nir_i2fN(&b, input(false, 32), bit_size);
      case 2: return nir_u2fN(&b, input(false, 32), bit_size);
      case 3:
      case 4: return constant(random, values, true, bit_size);
      default: return input(true, bit_size);
    }
  }
  const nir_op op = random.among(
      {nir_op_fabs,  nir_op_fabs,   nir_op_fneg,   nir_op_fneg,  nir_op_fadd,       nir_op_fmul,
       nir_op_fmul,  nir_op_ffma,   nir_op_fmin,   nir_op_fmax,  nir_op_fsat,       nir_op_fsign,
       nir_op_fsqrt, nir_op_frsq,   nir_op_frcp,   nir_op_fexp2, nir_op_fpow,       nir_op_flrp,
       nir_op_fceil, nir_op_ffloor, nir_op_ftrunc, nir_op_bcsel, nir_op_fround_even});
  std::array<nir_def*, NIR_ALU_MAX_INPUTS> operands{};
  for (unsigned index = 0; index < nir_op_infos[op].num_inputs; ++index) {
    operands.at(index) = index == 1 && random.one_in(4)
                             ? operands[0]
                             : float_expression(random, values, bit_size, random.below(depth));
  }
  if (op == nir_op_bcsel) operands[0] = input(false, 1);
  return nir_build_alu_src_arr(&b, op, operands.data());
}

}  // namespace trefoil::test
