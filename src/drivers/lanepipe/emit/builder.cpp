#include "drivers/lanepipe/emit/builder.h"

#include "drivers/lanepipe/target.h"
#include "llvm/IR/MDBuilder.h"

namespace trefoil::lanepipe {
namespace {

bool is_true(const Value* condition) {
  const auto* constant = llvm::dyn_cast<llvm::Constant>(condition);
  return constant && constant->isAllOnesValue();
}

llvm::MDNode* mostly(llvm::LLVMContext& context) {
  return llvm::MDBuilder(context).createBranchWeights(64, 1);
}

// NEON has no instruction that collects a bit from each lane, but it has reductions.
Value* lane_bits(Builder& b, Value* booleans) {
  if (!host_target().arm) return b.CreateBitCast(b.predicate(booleans), b.getIntNTy(b.gang.lanes));
  Type* word = b.getIntNTy(std::max(b.gang.element_bits, b.gang.lanes));
  Value* own_bit = b.CreateShl(b.splat(llvm::ConstantInt::get(word, 1)), b.ramp(word, 0, 1));
  return b.CreateAddReduce(
      b.CreateAnd(b.CreateSExt(b.predicate(booleans), own_bit->getType()), own_bit));
}

}  // namespace

Builder::Builder(llvm::Function* function, const Gang& gang)
    : IRBuilder(BasicBlock::Create(function->getContext(), "entry", function)), gang(gang) {}

// Halves are kept as integers and widened for each operation, which every processor can do.
Type* Builder::scalar_type(unsigned bits, bool floating) {
  if (floating && bits >= 32) return bits == 32 ? getFloatTy() : getDoubleTy();
  return getIntNTy(bits);
}

Type* Builder::vector_type(Type* element) {
  if (element->isIntegerTy(1) && !host_target().mask_registers)
    element = getIntNTy(gang.element_bits);
  return llvm::FixedVectorType::get(element, gang.lanes);
}

Value* Builder::as(Value* value, Type* element) {
  return CreateBitCast(value, value->getType()->getWithNewType(element));
}

Value* Builder::as_integer(Value* value) {
  return as(value, getIntNTy(value->getType()->getScalarSizeInBits()));
}

Value* Builder::splat(Value* scalar) {
  if (scalar->getType()->isIntegerTy(1)) {
    scalar = CreateSExt(scalar, vector_type(scalar->getType())->getScalarType());
  }
  return CreateVectorSplat(gang.lanes, scalar);
}

Value* Builder::ramp(Type* element, int64_t first, int64_t step) {
  llvm::SmallVector<llvm::Constant*, 16> steps;
  for (uint64_t lane = 0; lane < gang.lanes; ++lane) {
    steps.push_back(llvm::ConstantInt::get(element, first + lane * step));
  }
  return llvm::ConstantVector::get(steps);
}

Value* Builder::offset(Value* pointer, int64_t bytes) {
  return bytes == 0 ? pointer : CreateGEP(getInt8Ty(), pointer, getInt64(bytes));
}

Value* Builder::fused(Value* one, Value* other, Value* addend) {
  return CreateIntrinsic(llvm::Intrinsic::fma, {one->getType()}, {one, other, addend});
}

Value* Builder::predicate(Value* boolean) {
  if (boolean->getType()->getScalarSizeInBits() == 1) return boolean;
  return CreateICmpSLT(boolean, llvm::Constant::getNullValue(boolean->getType()));
}

Value* Builder::boolean(Value* predicate) {
  if (!predicate->getType()->isVectorTy()) return predicate;
  return CreateSExt(
      predicate, predicate->getType()->getWithNewType(vector_type(getInt1Ty())->getScalarType()));
}

Value* Builder::both(Value* one, Value* other) {
  if (is_true(one) || one == other) return other;
  return is_true(other) ? one : CreateAnd(one, other);
}

Mask Builder::full_mask() { return Mask(gang.parts(), splat(getTrue())); }

Value* Builder::any(llvm::ArrayRef<Value*> mask) {
  if (host_target().arm) return predicate(CreateIntMinReduce(CreateOr(mask), true));
  return CreateIsNotNull(bits(CreateOr(mask)));
}

Value* Builder::all(llvm::ArrayRef<Value*> mask) {
  if (host_target().arm) return predicate(CreateIntMaxReduce(CreateAnd(mask), true));
  Value* common = bits(CreateAnd(mask));
  return CreateICmpEQ(common, llvm::Constant::getAllOnesValue(common->getType()));
}

Value* Builder::bits(llvm::ArrayRef<Value*> mask) {
  Type* whole = getIntNTy(gang.lanes * mask.size());
  Value* result = nullptr;
  for (size_t part = 0; part < mask.size(); ++part) {
    Value* own = CreateZExtOrTrunc(lane_bits(*this, mask[part]), whole);
    result = result ? CreateOr(result, CreateShl(own, part * gang.lanes)) : own;
  }
  return result;
}

Mask Builder::mask_from_bits(Value* bits) {
  Mask mask;
  if (host_target().mask_registers) {
    for (uint64_t part = 0; part < gang.parts(); ++part) {
      Value* own = CreateZExtOrTrunc(CreateLShr(bits, part * gang.lanes), getIntNTy(gang.lanes));
      mask.push_back(CreateBitCast(own, vector_type(getInt1Ty())));
    }
    return mask;
  }
  Type* word = getIntNTy(std::max(gang.element_bits, gang.lanes));
  Value* own_bit = CreateShl(splat(llvm::ConstantInt::get(word, 1)), ramp(word, 0, 1));
  for (uint64_t part = 0; part < gang.parts(); ++part) {
    Value* piece = splat(CreateZExtOrTrunc(CreateLShr(bits, part * gang.lanes), word));
    mask.push_back(boolean(CreateICmpEQ(CreateAnd(piece, own_bit), own_bit)));
  }
  return mask;
}

BasicBlock* Builder::block(const char* name) {
  return BasicBlock::Create(getContext(), name, GetInsertBlock()->getParent());
}

void Builder::enter(BasicBlock* target) {
  CreateBr(target);
  SetInsertPoint(target);
}

void Builder::continue_if(Value* condition, BasicBlock* otherwise) {
  if (is_true(condition)) return;
  BasicBlock* next = block("next");
  CreateCondBr(condition, next, otherwise, mostly(getContext()));
  SetInsertPoint(next);
}

llvm::AllocaInst* Builder::variable(Type* type) {
  const InsertPointGuard guard(*this);
  BasicBlock& entry = GetInsertBlock()->getParent()->getEntryBlock();
  SetInsertPoint(&entry, entry.begin());
  return CreateAlloca(type);
}

ValueList Builder::either(Value* condition, Path usual, Path rare, Odds odds) {
  if (is_true(condition)) return usual();
  BasicBlock* otherwise = block("rare");
  BasicBlock* merge = block("merge");
  BasicBlock* next = block("next");
  CreateCondBr(condition, next, otherwise, odds == Odds::mostly ? mostly(getContext()) : nullptr);
  SetInsertPoint(next);
  ValueList results = usual();
  BasicBlock* usual_end = GetInsertBlock();
  CreateBr(merge);
  SetInsertPoint(otherwise);
  const ValueList others = rare();
  BasicBlock* rare_end = GetInsertBlock();
  enter(merge);
  for (size_t index = 0; index < results.size(); ++index) {
    auto* phi = CreatePHI(results[index]->getType(), 2);
    phi->addIncoming(results[index], usual_end);
    phi->addIncoming(others[index], rare_end);
    results[index] = phi;
  }
  return results;
}

ValueList Builder::for_each_lane(const Mask& mask, const ValueList& inputs,
                                 llvm::function_ref<ValueList(const ValueList&)> work) {
  const unsigned parts = gang.parts();
  const auto array_of = [&](Type* element) {
    return variable(llvm::ArrayType::get(vector_type(element), parts));
  };
  ValueList arrays;
  for (size_t index = 0; index < inputs.size(); ++index) {
    Type* type = inputs[index]->getType();
    if (index % parts == 0) arrays.push_back(array_of(type->getScalarType()));
    CreateStore(inputs[index], CreateConstGEP1_32(type, arrays.back(), index % parts));
  }
  Value* active = bits(mask.empty() ? full_mask() : mask);
  BasicBlock* before = GetInsertBlock();
  BasicBlock* loop = block("lane");
  enter(loop);
  auto* left = CreatePHI(active->getType(), 2);
  left->addIncoming(active, before);
  Value* lane = CreateZExtOrTrunc(CreateBinaryIntrinsic(llvm::Intrinsic::cttz, left, getTrue()),
                                  getInt64Ty());
  ValueList scalars;
  for (size_t index = 0; index < arrays.size(); ++index) {
    Type* element = inputs[index * parts]->getType()->getScalarType();
    scalars.push_back(CreateLoad(element, CreateGEP(element, arrays[index], lane)));
  }
  const ValueList own = work(scalars);
  arrays.clear();
  for (Value* result : own) {
    arrays.push_back(array_of(result->getType()));
    CreateStore(result, CreateGEP(result->getType(), arrays.back(), lane));
  }
  Value* rest = CreateAnd(left, CreateSub(left, llvm::ConstantInt::get(left->getType(), 1)));
  left->addIncoming(rest, GetInsertBlock());
  BasicBlock* done = block("lanes_done");
  CreateCondBr(CreateIsNull(rest), done, loop);
  SetInsertPoint(done);

  ValueList results;
  for (size_t index = 0; index < own.size() * parts; ++index) {
    Type* type = vector_type(own[index / parts]->getType());
    results.push_back(
        CreateLoad(type, CreateConstGEP1_32(type, arrays[index / parts], index % parts)));
  }
  return results;
}

}  // namespace trefoil::lanepipe
