#include "algebra/formula.h"

#include <algorithm>
#include <cmath>
#include <sstream>

extern "C" {
#include "compiler/nir/nir_constant_expressions.h"
}

namespace trefoil::test {
namespace {

using Scalars = std::array<nir_const_value, 4>;

bool fits_integer(double number, nir_alu_type type) {
  const bool is_signed = nir_alu_type_get_base_type(type) == nir_type_int;
  const double end = std::ldexp(1, int(nir_alu_type_get_type_size(type)) - is_signed);
  return std::trunc(number) >= (is_signed ? -end : 0) && number < end;
}

bool is_field(uint32_t offset, uint32_t count) { return uint64_t{offset} + count <= 32; }

bool is_defined(nir_op op, const Scalars& in, unsigned bit_size, Assumptions assumptions) {
  const auto real = [&](unsigned index) { return nir_const_value_as_float(in[index], bit_size); };
  const auto whole = [&](unsigned index) { return nir_const_value_as_uint(in[index], bit_size); };
  const nir_op_info& info = nir_op_infos[op];
  switch (op) {
    case nir_op_idiv:
      if (whole(0) == u_uintN_max(bit_size) / 2 + 1 && whole(1) == u_uintN_max(bit_size)) {
        return false;
      }
      [[fallthrough]];
    case nir_op_udiv:
    case nir_op_irem:
    case nir_op_imod:
    case nir_op_umod: return whole(1) != 0;
    case nir_op_extract_i8:
    case nir_op_extract_u8:
    case nir_op_insert_u8: return whole(1) < bit_size / 8;
    case nir_op_extract_i16:
    case nir_op_extract_u16:
    case nir_op_insert_u16: return whole(1) < bit_size / 16;
    // It is made only from the next.
    case nir_op_ibfe: return is_field(in[1].u32 % 32, in[2].u32 % 32);
    case nir_op_ibitfield_extract:
    case nir_op_ubitfield_extract: return is_field(in[1].u32, in[2].u32);
    case nir_op_bitfield_insert: return is_field(in[2].u32, in[3].u32);
    case nir_op_imul24_relaxed:
      return in[0].u32 + 0x800000 < 1 << 24 && in[1].u32 + 0x800000 < 1 << 24;
    case nir_op_umul24_relaxed:
    case nir_op_umad24_relaxed: return (in[0].u32 | in[1].u32) < 1 << 24;
    case nir_op_udiv_aligned_4: return whole(0) % 4 == 0;
    // Only native_powr gives this. Where that is NaN, pow may be 1.
    case nir_op_fpow:
      return !std::signbit(real(0)) &&
             (std::pow(real(0), real(1)) != 1 || !std::isnan(std::log2(real(0)) * real(1)));
    case nir_op_frcp:
    case nir_op_frsq: return real(0) != 0 || !assumptions.no_signed_zeros;
    case nir_op_fdiv: return real(1) != 0 || !assumptions.no_signed_zeros;
    default:
      return !info.is_conversion || !is_float(info.input_types[0]) || is_float(info.output_type) ||
             fits_integer(real(0), info.output_type);
  }
}

bool is_tie_of_zeros(nir_op op, const Scalars& in, unsigned bit_size) {
  if (op != nir_op_fmin && op != nir_op_fmax && op != nir_op_fsat) return false;
  const double first = nir_const_value_as_float(in[0], bit_size);
  const double second = op == nir_op_fsat ? 0 : nir_const_value_as_float(in[1], bit_size);
  return first == 0 && second == 0 && std::signbit(first) != std::signbit(second);
}

bool product_wraps(const Scalars& in, unsigned bit_size) {
  int64_t product = 0;
  return __builtin_mul_overflow(nir_const_value_as_int(in[0], bit_size),
                                nir_const_value_as_int(in[1], bit_size), &product) ||
         product < u_intN_min(bit_size) || product > u_intN_max(bit_size);
}

bool all_finite(const Vector& value, unsigned components, unsigned bit_size) {
  return std::all_of(value.begin(), value.begin() + components, [&](nir_const_value number) {
    return std::isfinite(nir_const_value_as_float(number, bit_size));
  });
}

}  // namespace

std::vector<Vector> draw_inputs(const Sketch& sketch, Random& random, Values values) {
  const std::vector<Input>& inputs = sketch.inputs();
  std::vector<Vector> drawn(inputs.size());
  for (size_t index = 0; index < inputs.size(); ++index) {
    const auto& [value, as_float] = inputs[index];
    for (unsigned component = 0; component < value->num_components; ++component) {
      drawn[index][component] = draw(random, values, as_float, value->bit_size);
    }
    // Equal and opposite operands are edges too.
    const size_t other = random.below(4 * inputs.size());
    if (other >= index || inputs[other].value->bit_size != value->bit_size ||
        inputs[other].is_float != as_float) {
      continue;
    }
    drawn[index][0] = drawn[other][0];
    if (as_float) drawn[index][0].u64 ^= uint64_t{random.below(2)} << (value->bit_size - 1);
  }
  return drawn;
}

std::string describe(const Vector& value, const nir_def& shape) {
  std::ostringstream out;
  for (const nir_const_value number : std::span(value).first(shape.num_components)) {
    out << " 0x" << std::hex << nir_const_value_as_uint(number, shape.bit_size);
    if (shape.bit_size >= 16)
      out << " (" << nir_const_value_as_float(number, shape.bit_size) << ')';
  }
  return out.str();
}

std::string describe(const Sketch& sketch, const std::vector<Vector>& inputs) {
  std::string text;
  for (size_t index = 0; index < inputs.size(); ++index) {
    const nir_def& value = *sketch.inputs()[index].value;
    text += " %" + std::to_string(value.index) + " =" + describe(inputs[index], value);
  }
  return text;
}

Formula::Formula(const Sketch& sketch) { add(sketch, sketch.result()); }

size_t Formula::add(const Sketch& sketch, nir_def* value) {
  Step step{.bit_size = value->bit_size, .components = value->num_components};
  nir_instr* instruction = value->parent_instr;
  if (instruction->type == nir_instr_type_undef) {
    step.input = std::ranges::find(sketch.inputs(), value, &Input::value) - sketch.inputs().begin();
  } else if (instruction->type == nir_instr_type_load_const) {
    std::copy_n(nir_instr_as_load_const(instruction)->value, step.components, step.value.begin());
  } else {
    const nir_alu_instr* alu = nir_instr_as_alu(instruction);
    const nir_op_info& info = nir_op_infos[alu->op];
    step.op = alu->op;
    step.no_signed_wrap = alu->no_signed_wrap;
    if (nir_alu_type_get_type_size(info.output_type) == 0) step.operand_bit_size = step.bit_size;
    for (unsigned index = 0; index < info.num_inputs; ++index) {
      const nir_alu_src& source = alu->src[index];
      step.operands.push_back({add(sketch, source.src.ssa),
                               nir_ssa_alu_instr_src_components(alu, index),
                               std::to_array(source.swizzle)});
      if (nir_alu_type_get_type_size(info.input_types[index]) == 0) {
        step.operand_bit_size = source.src.ssa->bit_size;
      }
    }
  }
  steps_.push_back(std::move(step));
  return steps_.size() - 1;
}

void Formula::perform(Step& step, Assumptions assumptions, double zero_of_tie) {
  const nir_op op = *step.op;
  const nir_op_info& info = nir_op_infos[op];
  std::array<Vector, 4> operands;
  std::array<nir_const_value*, 4> pointers{};
  step.defined = true;
  for (size_t index = 0; index < step.operands.size(); ++index) {
    const Operand& operand = step.operands[index];
    const Step& source = steps_[operand.step];
    for (unsigned component = 0; component < operand.components; ++component) {
      operands.at(index)[component] = source.value[operand.swizzle[component]];
    }
    pointers[index] = operands[index].data();
    const bool unused = op == nir_op_bcsel && index == (operands[0][0].b ? 2 : 1);
    step.defined &= source.defined || unused;
    if (assumptions.finite && is_float(info.input_types[index])) {
      step.defined &= all_finite(operands[index], operand.components, source.bit_size);
    }
  }
  nir_eval_const_opcode(op, step.value.data(), step.components, step.operand_bit_size,
                        pointers.data(), 0);
  if (assumptions.finite && is_float(info.output_type)) {
    step.defined &= all_finite(step.value, step.components, step.bit_size);
  }
  for (unsigned component = 0; info.output_size == 0 && component < step.components; ++component) {
    Scalars in{};
    for (size_t index = 0; index < step.operands.size(); ++index) {
      in[index] = operands[index][component];
    }
    step.defined &= is_defined(op, in, step.operand_bit_size, assumptions) &&
                    !(step.no_signed_wrap && product_wraps(in, step.bit_size));
    if (is_tie_of_zeros(op, in, step.bit_size)) {
      step.value[component] = nir_const_value_for_float(zero_of_tie, step.bit_size);
      met_tie_ = true;
    }
  }
}

std::vector<Vector> Formula::evaluate(const std::vector<Vector>& inputs, Assumptions assumptions) {
  std::vector<Vector> results;
  met_tie_ = false;
  for (const double zero_of_tie : {0.0, -0.0}) {
    for (Step& step : steps_) {
      if (step.input) step.value = inputs[*step.input];
      if (step.op) perform(step, assumptions, zero_of_tie);
    }
    if (!steps_.back().defined) return {};
    results.push_back(steps_.back().value);
    if (!met_tie_) break;
  }
  return results;
}

}  // namespace trefoil::test
