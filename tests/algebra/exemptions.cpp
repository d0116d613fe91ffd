#include "algebra/exemptions.h"

#include <algorithm>

namespace trefoil::test {
namespace {

// SPIR-V for OpenCL has nothing that becomes one of these, and none of our drivers makes one.
bool is_foreign(const nir_search_value_union* node) {
  if (node->value.type != nir_search_value_expression) return false;
  switch (node->expression.opcode) {
    // GLSL's medium precision
    case nir_op_f2fmp:
    case nir_op_f2imp:
    case nir_op_f2ump:
    case nir_op_i2fmp:
    case nir_op_i2imp:
    case nir_op_u2fmp:
    // Booleans held in floats
    case nir_op_seq:
    case nir_op_sne:
    case nir_op_slt:
    case nir_op_sge:
    // Adreno's products
    case nir_op_imad24_ir3:
    case nir_op_imul24:
    // Dot products of shapes that OpenCL lacks
    case nir_op_fdph:
    case nir_op_fdph_replicated:
    case nir_op_fdot2_replicated:
    case nir_op_fdot3_replicated:
    case nir_op_fdot4_replicated:
    case nir_op_udot_2x16_uadd_sat:
    // GLSL's packing functions
    case nir_op_pack_half_2x16_rtz_split:
    case nir_op_pack_snorm_2x16:
    case nir_op_pack_snorm_4x8:
    case nir_op_pack_unorm_2x16:
    case nir_op_unpack_snorm_2x16:
    case nir_op_unpack_unorm_2x16:
    // The built-in library has these.
    case nir_op_fmod:
    case nir_op_frem:
    case nir_op_ldexp: return true;
    default: return false;
  }
}

// The left side is one operation on any operands.
bool is_lowering(const Rule& rule) {
  const auto pattern = rule.pattern();
  return !pattern[0]->expression.inexact &&
         std::all_of(pattern.begin() + 1, pattern.end(), [](const auto* node) {
           return node->value.type == nir_search_value_variable && !node->variable.is_constant &&
                  node->variable.cond_index < 0;
         });
}

bool may_be_lowered_inexactly(const Rule& rule) {
  switch (rule.value(rule.search).expression.opcode) {
    // OpenCL bounds the error of these, or leaves it to the device. tests/math checks the bounds.
    case nir_op_fdiv:
    case nir_op_fdot2:
    case nir_op_fdot3:
    case nir_op_fdot4:
    case nir_op_fpow:
    case nir_op_pack_half_2x16_split:
    // A device without it gets the library's fma.
    case nir_op_ffma:
    case nir_op_ffmaz:
    // None of our drivers asks for these, and a kernel's rounding mode rules out that of f2f16.
    case nir_op_f2f16:
    case nir_op_fcos:
    case nir_op_ffloor:
    case nir_op_fround_even:
    case nir_op_fsin:
    case nir_op_fsqrt:
    case nir_op_ftrunc: return rule.is_optional;
    // sign() is in the library. Rules make this one only where a zero's sign is free or unseen.
    case nir_op_fsign: return true;
    default: return false;
  }
}

}  // namespace

bool is_exempt(const Rule& rule) {
  return std::ranges::any_of(rule.pattern(), is_foreign) ||
         (is_lowering(rule) && may_be_lowered_inexactly(rule));
}

}  // namespace trefoil::test
