#include "frontend/ptx/registers.h"

#include <llvm/IR/InlineAsm.h>

#include "util/concat.h"

namespace trefoil::compiler::ptx {
namespace {

unsigned bits_of(llvm::Type* type) {
  return type->isPointerTy() ? 64 : type->getPrimitiveSizeInBits();
}

std::pair<llvm::StringRef, llvm::StringRef> halves_of(llvm::StringRef pair) {
  const auto [low, high] = pair.trim("{} ").split(',');
  if (high.contains(',')) throw Unsupported();
  return {low.trim(), high.trim()};
}

}  // namespace

Registers::Registers(llvm::IRBuilder<>& builder, llvm::CallInst& statement)
    : b(builder), statement_(statement) {
  const auto constraints =
      llvm::cast<llvm::InlineAsm>(statement.getCalledOperand())->ParseConstraints();
  unsigned argument = 0;
  for (size_t index = 0; index < constraints.size(); ++index) {
    const llvm::InlineAsm::ConstraintInfo& constraint = constraints[index];
    if (constraint.isIndirect) throw Unsupported();
    if (constraint.Type != llvm::InlineAsm::isInput) continue;
    llvm::Value* value = statement.getArgOperand(argument++);
    values_[concat('$', index)] = value;
    // An operand that is read and written has two numbers.
    for (size_t output = 0; output < index; ++output) {
      if (constraints[output].MatchingInput == int(index)) values_[concat('$', output)] = value;
    }
  }
}

llvm::Value* Registers::read_one(llvm::StringRef operand, unsigned bits) {
  llvm::Value* value = values_.lookup(operand);
  if (!value) {
    const bool is_negative = operand.consume_front("-");
    uint64_t number = 0;
    if (operand.rtrim('U').getAsInteger(0, number)) throw Unsupported();
    value = b.getInt64(is_negative ? -number : number);
    return b.CreateTrunc(value, b.getIntNTy(bits));
  }
  if (bits_of(value->getType()) != bits) throw Unsupported();
  return b.CreateBitOrPointerCast(value, b.getIntNTy(bits));
}

llvm::Value* Registers::read(llvm::StringRef operand, unsigned bits) {
  if (operand.front() != '{') return read_one(operand, bits);
  const auto [low, high] = halves_of(operand);
  llvm::Value* lower = b.CreateZExt(read_one(low, bits / 2), b.getIntNTy(bits));
  llvm::Value* upper = b.CreateZExt(read_one(high, bits / 2), b.getIntNTy(bits));
  return b.CreateOr(lower, b.CreateShl(upper, bits / 2));
}

void Registers::write(llvm::StringRef operand, llvm::Value* value) {
  if (operand.front() != '{') {
    values_[operand] = value;
    return;
  }
  const auto [low, high] = halves_of(operand);
  const unsigned half = bits_of(value->getType()) / 2;
  values_[low] = b.CreateTrunc(value, b.getIntNTy(half));
  values_[high] = b.CreateTrunc(b.CreateLShr(value, half), b.getIntNTy(half));
}

llvm::Value* Registers::pointer(llvm::StringRef operand) const {
  llvm::Value* value = values_.lookup(operand.trim("[] "));
  if (!value || !value->getType()->isPointerTy()) throw Unsupported();
  return value;
}

void Registers::deliver() {
  const auto replace = [&](llvm::Instruction& result, unsigned number) {
    llvm::Type* type = result.getType();
    if (bits_of(type) == 0) throw Unsupported();
    result.replaceAllUsesWith(
        b.CreateBitOrPointerCast(read_one(concat('$', number), bits_of(type)), type));
  };
  if (statement_.getType()->isVoidTy()) return;
  if (!statement_.getType()->isStructTy()) return replace(statement_, 0);
  for (llvm::User* user : llvm::to_vector(statement_.users())) {
    auto* output = llvm::cast<llvm::ExtractValueInst>(user);
    replace(*output, output->getIndices().front());
    output->eraseFromParent();
  }
}

}  // namespace trefoil::compiler::ptx
