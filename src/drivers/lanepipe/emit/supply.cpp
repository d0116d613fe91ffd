#include "drivers/lanepipe/emit/supply.h"

#include <algorithm>
#include <bit>

#include "drivers/lanepipe/emit/operation.h"
#include "drivers/lanepipe/target.h"
#include "llvm/IR/IntrinsicsX86.h"

namespace trefoil::lanepipe {
namespace {

Value* count_of(Builder& b, llvm::ArrayRef<Value*> mask, Type* type) {
  Value* bits = b.CreateZExt(b.bits(mask), b.getInt64Ty());
  return b.CreateZExtOrTrunc(b.CreateUnaryIntrinsic(llvm::Intrinsic::ctpop, bits), type);
}

// Numbers the active lanes from `first` on.
Value* number_lanes(Builder& b, Value* active, Value* first) {
  Type* words = b.vector_type(b.getInt32Ty());
  if (host_target().mask_registers && b.gang.lanes >= 4 && b.gang.lanes <= host_target().lanes()) {
    Value* numbers = b.CreateAdd(b.splat(first), b.ramp(b.getInt32Ty(), 0, 1));
    return b.CreateIntrinsic(llvm::Intrinsic::x86_avx512_mask_expand, {words},
                             {numbers, llvm::Constant::getNullValue(words), active});
  }
  // Minus the count of active lanes up to each one.
  Value* ranks = inclusive_scan(b, nir_op_iadd, b.CreateSExt(b.predicate(active), words), 32);
  return b.CreateAdd(b.splat(first), b.CreateNot(ranks));
}

}  // namespace

Supply::Supply(Builder& b, Value* count)
    : count_(b.variable(b.getInt32Ty())),
      dealt_(b.variable(b.getInt32Ty())),
      wasted_(b.variable(b.getInt64Ty())),
      turns_(b.variable(b.getInt32Ty())) {
  b.CreateStore(b.CreateTrunc(count, b.getInt32Ty()), count_);
  b.CreateStore(b.getInt32(0), dealt_);
  b.CreateStore(b.getInt64(0), wasted_);
  b.CreateStore(b.getInt32(0), turns_);
}

// The count of all work-items, after asking for more if it is below `wanted`.
Value* Supply::stock(Emitter& emitter, Value* wanted) const {
  Builder& b = emitter.b;
  Type* word = b.getInt32Ty();
  Value* count = b.CreateLoad(word, count_);
  const auto lengthened = [&] {
    return ValueList{
        b.CreateCall(llvm::FunctionType::get(word, {b.getPtrTy(), word}, false),
                     emitter.frame_field(offsetof(Frame, lengthen_run), b.getPtrTy()),
                     {emitter.frame_field(offsetof(Frame, run), b.getPtrTy()), wanted})};
  };
  count = b.either(
      b.CreateICmpSLE(wanted, count), [&] { return ValueList{count}; }, lengthened)[0];
  b.CreateStore(count, count_);
  return count;
}

ValueList Supply::deal(Emitter& emitter, const Mask& mask) const {
  Builder& b = emitter.b;
  Type* word = b.getInt32Ty();
  Value* dealt = b.CreateLoad(word, dealt_);
  // With one to spare, the count tells whether another deal can follow.
  Value* count = stock(emitter, b.CreateAdd(dealt, b.getInt32(b.gang.items() + 1)));
  ValueList parts;
  for (Value* active : mask) {
    Value* items = number_lanes(b, active, dealt);
    parts.push_back(
        b.CreateSelect(b.CreateICmpSLT(items, b.splat(count)), items, b.splat(b.getInt32(-1))));
    dealt = b.CreateAdd(dealt, count_of(b, active, word));
  }
  b.CreateStore(dealt, dealt_);
  b.CreateStore(b.CreateSelect(b.CreateICmpSLT(dealt, count), b.getInt64(0), b.getInt64(INT64_MIN)),
                wasted_);
  b.CreateStore(b.getInt32(0), turns_);
  return parts;
}

// A pause comes once the idle lanes have wasted as much as it costs, which is never far from best.
// Counting them costs as much as a short turn, so it is done only every few turns.
Value* Supply::is_due(Builder& b, const Mask& mask, uint64_t cost_in_turns) const {
  const uint64_t period = std::bit_floor(std::clamp<uint64_t>(cost_in_turns / 2, 1, 8));
  Value* turns = b.CreateAdd(b.CreateLoad(b.getInt32Ty(), turns_), b.getInt32(1));
  b.CreateStore(turns, turns_);
  const auto counted = [&] {
    Value* idle = b.CreateSub(b.getInt64(b.gang.items()), count_of(b, mask, b.getInt64Ty()));
    Value* wasted = b.CreateAdd(b.CreateLoad(b.getInt64Ty(), wasted_), idle);
    b.CreateStore(wasted, wasted_);
    return ValueList{b.CreateICmpSGT(wasted, b.getInt64(cost_in_turns * b.gang.items() / period))};
  };
  if (period == 1) return counted()[0];
  return b.either(
      b.CreateIsNotNull(b.CreateAnd(turns, period - 1)), [&] { return ValueList{b.getFalse()}; },
      counted)[0];
}

void Supply::emit(Emitter& emitter, nir_intrinsic_instr* intrinsic) const {
  Builder& b = emitter.b;
  const nir_scalar result{&intrinsic->def, 0};
  const Shape& shape = emitter.shapes[result];
  const Mask mask = emitter.mask.empty() ? b.full_mask() : emitter.mask;
  if (intrinsic->intrinsic == next_item_intrinsic) {
    return emitter.define(result, Lanes::from_parts(b, shape, deal(emitter, mask)));
  }
  Value* due = is_due(b, mask, emitter.variant.turns_in_refill);
  emitter.define(result, Lanes::from_firsts(b, shape, {due}));
}

}  // namespace trefoil::lanepipe
