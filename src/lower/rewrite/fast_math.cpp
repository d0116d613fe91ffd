// OpenCL C arrives with its multiplications and additions already fused. SYCL and HIP compilers
// leave them apart, and mark those that may be fused.

#include <array>

#include "lower/rewrite/rewrites.h"

namespace trefoil::lower {
namespace {

bool allows(const spirv::ModuleIndex& module, Id id, uint32_t freedom) {
  const auto mode = module.decoration(id, SpvDecorationFPFastMathMode);
  return mode && ((*mode)[3] & (freedom | SpvFPFastMathModeFastMask)) != 0 &&
         !module.decoration(id, SpvDecorationNoContraction);
}

bool contract(Slice& slice, Instruction sum, const Target& target) {
  const spirv::ModuleIndex& module = slice.module();
  if (!allows(module, sum.result(), SpvFPFastMathModeAllowContractMask)) return false;
  const Instruction type = module.type_of(sum.result());
  const uint32_t bit_size =
      (type.opcode() == SpvOpTypeVector ? module.definition(type[2]) : type)[2];
  // A CPU fuses halves by way of doubles, and a GPU's back end fuses them unasked.
  if (bit_size == 16 || !has_fma(*target.options, bit_size)) return false;

  for (const size_t side : {3, 4}) {
    const Instruction product = module.definition(sum[side]);
    if (product.opcode() != SpvOpFMul ||
        !allows(module, product.result(), SpvFPFastMathModeAllowContractMask)) {
      continue;
    }
    // The operand to negate.
    const std::optional<size_t> negated =
        sum.opcode() == SpvOpFSub ? std::optional<size_t>(side == 3 ? 2 : 0) : std::nullopt;
    slice.expand(sum, std::array{product[3], product[4], sum[7 - side]},
                 [negated](nir_builder* b, std::span<nir_def* const> given, const glsl_type*) {
                   std::array values{given[0], given[1], given[2]};
                   if (negated) values[*negated] = nir_fneg(b, values[*negated]);
                   return nir_ffma(b, values[0], values[1], values[2]);
                 });
    return true;
  }
  return false;
}

}  // namespace

bool rewrite_fast_math(Slice& slice, Instruction instruction, const Target& target) {
  const SpvOp opcode = instruction.opcode();
  return (opcode == SpvOpFAdd || opcode == SpvOpFSub) && contract(slice, instruction, target);
}

}  // namespace trefoil::lower
