#include "drivers/lanepipe/emit/estimates.h"

#include <bit>

#include "drivers/lanepipe/target.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/IntrinsicsX86.h"

namespace trefoil::lanepipe {
namespace {

namespace Intrinsic = llvm::Intrinsic;

// `by_size` has the instruction for 128 bits, for 256 and perhaps for 512. One of those that
// `rounds` is told how.
Value* apply(Builder& b, llvm::ArrayRef<Intrinsic::ID> by_size, ValueList operands,
             bool rounds = false) {
  const auto on_each = [&](llvm::function_ref<Value*(Value*)> change) {
    ValueList changed;
    for (Value* operand : operands) changed.push_back(change(operand));
    return apply(b, by_size, changed, rounds);
  };
  const unsigned shortest = 128 / operands[0]->getType()->getScalarSizeInBits();
  const auto* type = llvm::dyn_cast<llvm::FixedVectorType>(operands[0]->getType());
  if (!type) {
    return b.CreateExtractElement(
        on_each([&](Value* x) { return b.CreateVectorSplat(shortest, x); }), uint64_t{0});
  }
  const unsigned count = type->getNumElements();
  const auto on_some = [&](unsigned first, unsigned taken, unsigned filling = 0) {
    return on_each([&](Value* x) {
      return b.CreateShuffleVector(x, llvm::createSequentialMask(first, taken, filling));
    });
  };
  if (count < shortest) {
    return b.CreateShuffleVector(on_some(0, count, shortest - count),
                                 llvm::createSequentialMask(0, count, 0));
  }
  const size_t size = std::countr_zero(count / shortest);
  if (size >= by_size.size()) {
    return llvm::concatenateVectors(b, {on_some(0, count / 2), on_some(count / 2, count / 2)});
  }
  if (host_target().mask_registers) {
    constexpr unsigned as_the_thread_does = 4;
    operands.append(
        {operands[0], llvm::Constant::getAllOnesValue(b.getIntNTy(std::max(count, 8U)))});
    if (rounds && size == 2) operands.push_back(b.getInt32(as_the_thread_does));
  }
  return b.CreateIntrinsic(by_size[size], {}, operands);
}

}  // namespace

Value* estimate_inverse_root(Builder& b, Value* x) {
  if (!host_target().mask_registers) {
    return apply(b, {Intrinsic::x86_sse_rsqrt_ps, Intrinsic::x86_avx_rsqrt_ps_256}, {x});
  }
  if (x->getType()->getScalarType()->isDoubleTy()) {
    return apply(b,
                 {Intrinsic::x86_avx512_rsqrt14_pd_128, Intrinsic::x86_avx512_rsqrt14_pd_256,
                  Intrinsic::x86_avx512_rsqrt14_pd_512},
                 {x});
  }
  return apply(b,
               {Intrinsic::x86_avx512_rsqrt14_ps_128, Intrinsic::x86_avx512_rsqrt14_ps_256,
                Intrinsic::x86_avx512_rsqrt14_ps_512},
               {x});
}

// With e the estimate's error of at most 2^-14, the factor 1 + e + e^2 leaves 2^-42.
Value* generous_reciprocal(Builder& b, Value* x) {
  Value* estimate = apply(b,
                          {Intrinsic::x86_avx512_rcp14_pd_128, Intrinsic::x86_avx512_rcp14_pd_256,
                           Intrinsic::x86_avx512_rcp14_pd_512},
                          {x});
  Value* error =
      b.fused(b.CreateFNeg(x), estimate, llvm::ConstantFP::get(x->getType(), 1 + 0x1p-38));
  return b.fused(estimate, b.fused(error, error, error), estimate);
}

Value* scale_by_power_of_two(Builder& b, Value* x, Value* exponent) {
  if (x->getType()->getScalarType()->isDoubleTy()) {
    return apply(
        b,
        {Intrinsic::x86_avx512_mask_scalef_pd_128, Intrinsic::x86_avx512_mask_scalef_pd_256,
         Intrinsic::x86_avx512_mask_scalef_pd_512},
        {x, exponent}, true);
  }
  return apply(b,
               {Intrinsic::x86_avx512_mask_scalef_ps_128, Intrinsic::x86_avx512_mask_scalef_ps_256,
                Intrinsic::x86_avx512_mask_scalef_ps_512},
               {x, exponent}, true);
}

}  // namespace trefoil::lanepipe
