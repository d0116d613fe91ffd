#pragma once

#include "drivers/lanepipe/variant.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/IR/IRBuilder.h"

namespace trefoil::lanepipe {

using llvm::BasicBlock;
using llvm::Type;
using llvm::Value;
using ValueList = llvm::SmallVector<Value*, 8>;

// The active lanes, as a boolean vector for each part. No vectors at all means that every lane is
// active. Code runs only while some lane of the gang is.
using Mask = ValueList;

// LLVM's builder, and the idioms of a gang.
//
// Without mask registers a boolean vector holds whole words of ones or zeros, because LLVM packs
// and unpacks vectors of single bits at the edge of every block. "Predicate" means the single bits.
class Builder : public llvm::IRBuilder<> {
 public:
  Builder(llvm::Function* function, const Gang& gang);

  const Gang gang;

  Type* scalar_type(unsigned bits, bool floating = false);
  Type* vector_type(Type* element);
  // The same bits as another type of element, whether `value` is a scalar or a vector.
  Value* as(Value* value, Type* element);
  Value* as_integer(Value* value);
  Value* splat(Value* scalar);
  // `first`, and `step` more in each further lane.
  Value* ramp(Type* element, int64_t first, int64_t step);
  Value* offset(Value* pointer, int64_t bytes);
  // `one * other + addend`, rounded once.
  Value* fused(Value* one, Value* other, Value* addend);

  Value* predicate(Value* boolean);
  Value* boolean(Value* predicate);
  // The conjunction of two scalar conditions.
  Value* both(Value* one, Value* other);

  Mask full_mask();
  Value* any(llvm::ArrayRef<Value*> mask);
  Value* all(llvm::ArrayRef<Value*> mask);
  // One bit for each lane, and back.
  Value* bits(llvm::ArrayRef<Value*> mask);
  Mask mask_from_bits(Value* bits);

  BasicBlock* block(const char* name);
  // Ends this block by going to `target`, and goes on there.
  void enter(BasicBlock* target);
  // Goes on only if `condition` holds, which it mostly does.
  void continue_if(Value* condition, BasicBlock* otherwise);
  llvm::AllocaInst* variable(Type* type);

  enum class Odds : bool { mostly, even };
  using Path = llvm::function_ref<ValueList()>;
  // The results of `usual` if `condition` holds, and else those of `rare`.
  ValueList either(Value* condition, Path usual, Path rare, Odds odds = Odds::mostly);

  // A compact loop over the active lanes. Inputs and results have a vector for each part, one list
  // after the other; `work` gets one scalar of each input and gives one of each result.
  ValueList for_each_lane(const Mask& mask, const ValueList& inputs,
                          llvm::function_ref<ValueList(const ValueList&)> work);
};

}  // namespace trefoil::lanepipe
