#include "drivers/lanepipe/emit/supply.h"

#include "drivers/lanepipe/emit/operation.h"

namespace trefoil::lanepipe {
namespace {

Value* count_of(Builder& b, llvm::ArrayRef<Value*> mask, Type* type) {
  Value* bits = b.CreateZExt(b.bits(mask), b.getInt64Ty());
  return b.CreateZExtOrTrunc(b.CreateUnaryIntrinsic(llvm::Intrinsic::ctpop, bits), type);
}

}  // namespace

Supply::Supply(Builder& b, Value* count)
    : count_(b.CreateTrunc(count, b.getInt32Ty())),
      dealt_(b.variable(b.getInt32Ty())),
      wasted_(b.variable(b.getInt64Ty())) {
  b.CreateStore(b.getInt32(0), dealt_);
  b.CreateStore(b.getInt64(0), wasted_);
}

ValueList Supply::deal(Builder& b, const Mask& mask) const {
  Type* word = b.getInt32Ty();
  Value* dealt = b.CreateLoad(word, dealt_);
  ValueList parts;
  for (Value* active : mask) {
    // Minus the count of active lanes up to each one.
    Value* ranks =
        inclusive_scan(b, nir_op_iadd, b.CreateSExt(b.predicate(active), b.vector_type(word)), 32);
    Value* items = b.CreateAdd(b.splat(dealt), b.CreateNot(ranks));
    parts.push_back(
        b.CreateSelect(b.CreateICmpSLT(items, b.splat(count_)), items, b.splat(b.getInt32(-1))));
    dealt = b.CreateAdd(dealt, count_of(b, active, word));
  }
  b.CreateStore(dealt, dealt_);
  b.CreateStore(
      b.CreateSelect(b.CreateICmpSLT(dealt, count_), b.getInt64(0), b.getInt64(INT64_MIN)),
      wasted_);
  return parts;
}

// A pause comes once the idle lanes have wasted as much as it costs, which is never far from best.
Value* Supply::is_due(Builder& b, const Mask& mask, uint64_t cost_in_turns) const {
  Value* idle = b.CreateSub(b.getInt64(b.gang.items()), count_of(b, mask, b.getInt64Ty()));
  Value* wasted = b.CreateAdd(b.CreateLoad(b.getInt64Ty(), wasted_), idle);
  b.CreateStore(wasted, wasted_);
  return b.CreateICmpSGT(wasted, b.getInt64(cost_in_turns * b.gang.items()));
}

void Supply::emit(Emitter& emitter, nir_intrinsic_instr* intrinsic) const {
  Builder& b = emitter.b;
  const nir_scalar result{&intrinsic->def, 0};
  const Shape& shape = emitter.shapes[result];
  const Mask mask = emitter.mask.empty() ? b.full_mask() : emitter.mask;
  if (intrinsic->intrinsic == next_item_intrinsic) {
    return emitter.define(result, Lanes::from_parts(b, shape, deal(b, mask)));
  }
  Value* due = is_due(b, mask, emitter.variant.turns_in_refill);
  emitter.define(result, Lanes::from_firsts(b, shape, {due}));
}

}  // namespace trefoil::lanepipe
