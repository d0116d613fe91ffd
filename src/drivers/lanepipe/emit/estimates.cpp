#include "drivers/lanepipe/emit/estimates.h"

#include <bit>

#include "drivers/lanepipe/target.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/IntrinsicsX86.h"

namespace trefoil::lanepipe {
namespace {

namespace Intrinsic = llvm::Intrinsic;

// `by_size` has the instruction for 128 bits, for 256 and perhaps for 512.
Value* apply(Builder& b, llvm::ArrayRef<Intrinsic::ID> by_size, Value* x) {
  const unsigned shortest = 128 / x->getType()->getScalarSizeInBits();
  const auto* type = llvm::dyn_cast<llvm::FixedVectorType>(x->getType());
  if (!type) {
    return b.CreateExtractElement(apply(b, by_size, b.CreateVectorSplat(shortest, x)), uint64_t{0});
  }
  const unsigned count = type->getNumElements();
  const auto some = [&](Value* vector, unsigned first, unsigned taken, unsigned filling = 0) {
    return b.CreateShuffleVector(vector, llvm::createSequentialMask(first, taken, filling));
  };
  if (count < shortest)
    return some(apply(b, by_size, some(x, 0, count, shortest - count)), 0, count);
  const size_t size = std::countr_zero(count / shortest);
  if (size >= by_size.size()) {
    return llvm::concatenateVectors(b, {apply(b, by_size, some(x, 0, count / 2)),
                                        apply(b, by_size, some(x, count / 2, count / 2))});
  }
  if (!host_target().mask_registers) return b.CreateIntrinsic(by_size[size], {}, {x});
  Value* all = llvm::Constant::getAllOnesValue(b.getIntNTy(std::max(count, 8U)));
  return b.CreateIntrinsic(by_size[size], {}, {x, x, all});
}

}  // namespace

Value* estimate_inverse_root(Builder& b, Value* x) {
  if (!host_target().mask_registers) {
    return apply(b, {Intrinsic::x86_sse_rsqrt_ps, Intrinsic::x86_avx_rsqrt_ps_256}, x);
  }
  return apply(b,
               {Intrinsic::x86_avx512_rsqrt14_ps_128, Intrinsic::x86_avx512_rsqrt14_ps_256,
                Intrinsic::x86_avx512_rsqrt14_ps_512},
               x);
}

// With e the estimate's error of at most 2^-14, the factor 1 + e + e^2 leaves 2^-42.
Value* generous_reciprocal(Builder& b, Value* x) {
  const auto fused = [&](Value* one, Value* other, Value* addend) {
    return b.CreateIntrinsic(Intrinsic::fma, {x->getType()}, {one, other, addend});
  };
  Value* estimate = apply(b,
                          {Intrinsic::x86_avx512_rcp14_pd_128, Intrinsic::x86_avx512_rcp14_pd_256,
                           Intrinsic::x86_avx512_rcp14_pd_512},
                          x);
  Value* error = fused(b.CreateFNeg(x), estimate, llvm::ConstantFP::get(x->getType(), 1 + 0x1p-38));
  return fused(estimate, fused(error, error, error), estimate);
}

}  // namespace trefoil::lanepipe
