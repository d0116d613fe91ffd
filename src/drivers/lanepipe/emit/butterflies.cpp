#include "drivers/lanepipe/emit/butterflies.h"

#include <bit>

namespace trefoil::lanepipe {

std::optional<nir_scalar> butterfly_distance(const Emitter& emitter, nir_scalar address) {
  const Shapes& shapes = emitter.shapes;
  bool widened = false;
  for (nir_scalar value = address; emitter.sees_operands(value);) {
    const nir_op operation = operation_of(value);
    if (operation == nir_op_u2u64 || operation == nir_op_i2i64 || operation == nir_op_u2u32) {
      widened |= operation != nir_op_u2u32;
      value = operand(value, 0);
      continue;
    }
    // A sum that is widened later could wrap within the vector.
    if (operation != nir_op_ixor && operation != nir_op_ishl &&
        (operation != nir_op_iadd || widened)) {
      break;
    }
    const unsigned side = shapes[operand(value, 0)].has(by_lane) ? 0 : 1;
    const nir_scalar common = operand(value, 1 - side);
    if (shapes[common].has(by_lane) || (operation == nir_op_ishl && side != 0)) break;
    value = operand(value, side);
    if (operation != nir_op_ixor) continue;
    const Shape& id = shapes[value];
    const bool fills_block =
        id.exact() && id.stride == 1 && id.alignment >= std::countr_zero(emitter.b.gang.width());
    return fills_block ? std::optional(common) : std::nullopt;
  }
  return std::nullopt;
}

Butterfly butterfly_of(Builder& b, Value* distance, unsigned part) {
  Value* low =
      b.CreateAnd(b.CreateZExtOrTrunc(b.as_integer(distance), b.getInt64Ty()), b.gang.width() - 1);
  Value* within = b.CreateAnd(low, b.gang.lanes - 1);
  Value* block =
      b.CreateXor(b.CreateSub(low, within), uint64_t{part % b.gang.columns} * b.gang.lanes);
  return {b.CreateSub(block, low), b.CreateXor(b.ramp(b.getInt32Ty(), 0, 1),
                                               b.splat(b.CreateTrunc(within, b.getInt32Ty())))};
}

}  // namespace trefoil::lanepipe
