#include "drivers/lanepipe/emit/waits.h"

namespace trefoil::lanepipe {
namespace {

Value* patience_lasts(Emitter& emitter, Value* gang, Value* tries) {
  Builder& b = emitter.b;
  auto* type =
      llvm::FunctionType::get(b.getInt8Ty(), {b.getPtrTy(), b.getInt32Ty(), b.getInt32Ty()}, false);
  Value* lasts = emitter.frame_field(offsetof(Frame, patience_lasts), b.getPtrTy());
  Value* patience = emitter.frame_field(offsetof(Frame, patience), b.getPtrTy());
  return b.CreateTrunc(b.CreateCall(type, lasts, {patience, gang, tries}), b.getInt1Ty());
}

}  // namespace

void emit_patience(Emitter& emitter, nir_intrinsic_instr* question) {
  Builder& b = emitter.b;
  Value* tries = b.as_integer(emitter.get(question->src[0]).first());
  Value* gang = b.CreateTrunc(emitter.gang_index, b.getInt32Ty());
  // Lanes that wait only for each other need up to one try each.
  const ValueList answer = b.either(
      b.CreateICmpULT(tries, b.getInt32(b.gang.items())), [&] { return ValueList{b.getTrue()}; },
      [&] { return ValueList{patience_lasts(emitter, gang, tries)}; });
  const nir_scalar result{&question->def, 0};
  emitter.define(result, Lanes::from_firsts(b, emitter.shapes[result], answer));
}

void emit_group_patience(Emitter& emitter) {
  Builder& b = emitter.b;
  llvm::AllocaInst* turns = b.variable(b.getInt32Ty());
  llvm::IRBuilder<>(turns->getNextNode()).CreateStore(b.getInt32(0), turns);
  Value* count = b.CreateAdd(b.CreateLoad(b.getInt32Ty(), turns), b.getInt32(1));
  b.CreateStore(count, turns);
  // Every gang gets its turn anyway, so the answer does not matter.
  patience_lasts(emitter, b.getInt32(0), count);
}

}  // namespace trefoil::lanepipe
