#include "drivers/lanepipe/analysis/crosswise.h"

namespace trefoil::lanepipe {
namespace {

constexpr unsigned deepest = 12;

// What a value gains from one row to the next, modulo 2^32.
std::optional<uint32_t> row_step(nir_scalar value, const Shapes& shapes, unsigned depth = 0) {
  if (!shapes[value].has(by_row)) return 0;
  if (nir_scalar_is_intrinsic(value) &&
      nir_scalar_intrinsic_op(value) == nir_intrinsic_load_global_invocation_id) {
    return 1;
  }
  if (!nir_scalar_is_alu(value) || value.def->bit_size < 32 || depth == deepest)
    return std::nullopt;
  const auto step = [&](unsigned index) {
    return row_step(operand(value, index), shapes, depth + 1);
  };
  const auto first = step(0);
  if (!first) return std::nullopt;
  switch (operation_of(value)) {
    case nir_op_u2u32:
    case nir_op_i2i32:
    case nir_op_u2u64:
    case nir_op_i2i64: return first;
    case nir_op_iadd: {
      const auto second = step(1);
      return second ? std::optional(*first + *second) : std::nullopt;
    }
    case nir_op_ishl:
    case nir_op_imul: {
      if (!nir_scalar_is_const(operand(value, 1))) return std::nullopt;
      const uint64_t constant = nir_scalar_as_uint(operand(value, 1));
      return operation_of(value) == nir_op_imul
                 ? *first * constant
                 : uint64_t{*first} << (constant % value.def->bit_size);
    }
    default: return std::nullopt;
  }
}

}  // namespace

bool is_crosswise(const Access& access, const Shapes& shapes, const Variant& variant) {
  const Shape& address = shapes[access.address];
  const bool jumps = !address.regular || !access.is_dense(address.stride);
  return jumps && access.components == 1 && access.bit_size >= 32 && !access.coherent &&
         access.kind != Access::Kind::atomic &&
         (access.space == Space::shared ||
          (access.space == Space::global && variant.small_objects)) &&
         row_step(access.address, shapes) == access.bytes();
}

}  // namespace trefoil::lanepipe
