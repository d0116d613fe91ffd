#include "drivers/lanepipe/analysis/steps.h"

#include "drivers/lanepipe/instructions.h"

namespace trefoil::lanepipe {

Step follow_step(nir_scalar value, bool modular, llvm::function_ref<Step(nir_scalar)> known,
                 unsigned depth) {
  constexpr unsigned deepest = 12;
  if (const Step step = known(value)) return step;
  const nir_op operation = operation_of(value);
  const unsigned inputs = nir_op_infos[operation].num_inputs;
  if (!nir_scalar_is_alu(value) || inputs > 2 || value.def->bit_size < 32 || depth == deepest) {
    return std::nullopt;
  }
  const auto step_of_operand = [&](unsigned index) -> Step {
    return index < inputs ? follow_step(operand(value, index), modular, known, depth + 1) : 0;
  };
  const Step first = step_of_operand(0);
  const Step second = first ? step_of_operand(1) : std::nullopt;
  if (!first || !second) return std::nullopt;
  if (*first == 0 && *second == 0) return 0;
  switch (operation) {
    case nir_op_iadd: return *first + *second;
    case nir_op_u2u32:
    case nir_op_i2i32:
    case nir_op_u2u64:
    case nir_op_i2i64:
      return modular && operand(value, 0).def->bit_size >= 32 ? first : std::nullopt;
    case nir_op_ishl:
    case nir_op_imul: {
      if (!nir_scalar_is_const(operand(value, 1))) return std::nullopt;
      const uint64_t constant = nir_scalar_as_uint(operand(value, 1));
      return operation == nir_op_imul ? *first * constant
                                      : *first << (constant % value.def->bit_size);
    }
    default: return std::nullopt;
  }
}

}  // namespace trefoil::lanepipe
