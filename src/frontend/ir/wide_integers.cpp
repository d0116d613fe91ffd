#include "frontend/ir/wide_integers.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/NoFolder.h>

#include <algorithm>
#include <deque>
#include <utility>

#include "frontend/link/linker.h"
#include "program/module.h"
#include "util/concat.h"

namespace trefoil::compiler {
namespace {

using llvm::Value;
using Opcode = llvm::Instruction;

constexpr unsigned wide_bits = 128;

bool is_wide(const Value* value) { return value->getType()->isIntegerTy(wide_bits); }

// The other calls are to the program's own functions, which take the pair as it is.
bool is_built_in_call(const llvm::Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  return call && (llvm::isa<llvm::IntrinsicInst>(call) || call->getFunctionType()->isVarArg());
}

bool computes_wide(const llvm::Instruction& instruction) {
  return (is_built_in_call(instruction) ||
          llvm::isa<llvm::BinaryOperator, llvm::CastInst, llvm::ICmpInst, llvm::SelectInst,
                    llvm::SwitchInst, llvm::AtomicRMWInst, llvm::AtomicCmpXchgInst>(instruction)) &&
         instruction.getOpcode() != Opcode::BitCast &&
         (is_wide(&instruction) || llvm::any_of(instruction.operand_values(), is_wide));
}

BadInput refusal(llvm::StringRef operation) {
  return BadInput(concat("'", operation.str(),
                         "' cannot take a 'long long', which has 128 bits; 'long' has 64"));
}

// An operation may be replaced by simpler wide ones, which then take their own turn.
class Splitter {
 public:
  explicit Splitter(llvm::Module& module) : module_(module) {}

  void run() {
    for (llvm::Function& function : module_) {
      for (llvm::Instruction& instruction : llvm::instructions(function)) note(&instruction);
    }
    for (; !pending_.empty(); pending_.pop_front()) {
      llvm::Instruction* instruction = pending_.front();
      b.SetInsertPoint(instruction);
      instruction->replaceAllUsesWith(replacement(*instruction));
      instruction->eraseFromParent();
    }
    for (llvm::Function& function : llvm::make_early_inc_range(module_)) {
      if (function.isIntrinsic() && function.use_empty()) function.eraseFromParent();
    }
  }

 private:
  void note(llvm::Instruction* instruction) {
    if (computes_wide(*instruction)) pending_.push_back(instruction);
  }

  Value* half(Value* wide, uint64_t index) {
    if (const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(wide)) {
      return b.getInt(constant->getValue().extractBits(64, index * 64));
    }
    return b.CreateExtractElement(b.CreateBitCast(wide, pair_type_), index);
  }
  Value* low(Value* wide) { return half(wide, 0); }
  Value* high(Value* wide) { return half(wide, 1); }

  Value* join(Value* low, Value* high) {
    Value* pair = b.CreateInsertElement(llvm::UndefValue::get(pair_type_), low, uint64_t{0});
    return b.CreateBitCast(b.CreateInsertElement(pair, high, 1), b.getInt128Ty());
  }

  Value* built_in(const char* name, llvm::ArrayRef<Value*> arguments) {
    const std::vector<llvm::Type*> parameters(arguments.size(), b.getInt64Ty());
    llvm::CallInst* call =
        b.CreateCall(module_.getOrInsertFunction(
                         name, llvm::FunctionType::get(b.getInt64Ty(), parameters, false)),
                     arguments);
    call->setCallingConv(llvm::CallingConv::SPIR_FUNC);
    return call;
  }

  Value* is_negative(Value* wide) { return b.CreateICmpSLT(high(wide), b.getInt64(0)); }
  Value* negated_if(Value* condition, Value* wide) {
    return b.CreateSelect(condition, b.CreateNeg(wide), wide);
  }
  Value* magnitude(Value* wide) { return negated_if(is_negative(wide), wide); }

  Value* shift(unsigned opcode, Value* wide, Value* count) {
    const bool left = opcode == Opcode::Shl;
    Value* leading = left ? high(wide) : low(wide);
    Value* trailing = left ? low(wide) : high(wide);
    Value* within = b.CreateAnd(count, 63);
    const auto towards = left ? Opcode::Shl : Opcode::LShr;
    const auto back = left ? Opcode::LShr : Opcode::Shl;
    // In two steps, since one of 64 bits is undefined.
    Value* crossing =
        b.CreateBinOp(back, b.CreateBinOp(back, trailing, b.getInt64(1)), b.CreateXor(within, 63));
    Value* moved = b.CreateBinOp(static_cast<Opcode::BinaryOps>(opcode), trailing, within);
    Value* fill = opcode == Opcode::AShr ? b.CreateAShr(trailing, 63) : b.getInt64(0);
    Value* is_far = b.CreateIsNotNull(b.CreateAnd(count, 64));
    Value* mixed = b.CreateOr(b.CreateBinOp(towards, leading, within), crossing);
    leading = b.CreateSelect(is_far, moved, mixed);
    trailing = b.CreateSelect(is_far, fill, moved);
    return left ? join(trailing, leading) : join(leading, trailing);
  }

  // Most numbers that get here fit in 64 bits. The others take one turn for each bit.
  llvm::Function* make_division() {
    const llvm::IRBuilderBase::InsertPointGuard guard(b);
    llvm::Type* wide = b.getInt128Ty();
    auto* function =
        llvm::Function::Create(llvm::FunctionType::get(wide, {wide, wide}, false),
                               llvm::Function::InternalLinkage, "divide.wide", module_);
    function->setCallingConv(llvm::CallingConv::SPIR_FUNC);
    const auto block = [&] { return llvm::BasicBlock::Create(b.getContext(), "", function); };
    const auto [entry, narrow, loop, end] = std::array{block(), block(), block(), block()};
    Value* dividend = function->getArg(0);
    Value* divisor = function->getArg(1);
    b.SetInsertPoint(entry);
    b.CreateCondBr(b.CreateIsNull(b.CreateOr(high(dividend), high(divisor))), narrow, loop);
    b.SetInsertPoint(narrow);
    b.CreateRet(join(b.CreateUDiv(low(dividend), low(divisor)), b.getInt64(0)));

    b.SetInsertPoint(loop);
    llvm::PHINode* done = b.CreatePHI(b.getInt32Ty(), 2);
    llvm::PHINode* rest = b.CreatePHI(wide, 2);
    llvm::PHINode* bits = b.CreatePHI(wide, 2);  // The quotient's push out the dividend's.
    Value* grown = b.CreateOr(b.CreateShl(rest, 1), b.CreateLShr(bits, wide_bits - 1));
    Value* fits = b.CreateICmpUGE(grown, divisor);
    Value* next_bits = b.CreateOr(b.CreateShl(bits, 1), b.CreateZExt(fits, wide));
    done->addIncoming(b.getInt32(0), entry);
    done->addIncoming(b.CreateAdd(done, b.getInt32(1)), loop);
    rest->addIncoming(b.getIntN(wide_bits, 0), entry);
    rest->addIncoming(b.CreateSelect(fits, b.CreateSub(grown, divisor), grown), loop);
    bits->addIncoming(dividend, entry);
    bits->addIncoming(next_bits, loop);
    b.CreateCondBr(b.CreateICmpEQ(done, b.getInt32(wide_bits - 1)), end, loop);
    b.SetInsertPoint(end);
    b.CreateRet(next_bits);
    return function;
  }

  Value* arithmetic(Opcode::BinaryOps opcode, Value* x, Value* y) {
    const auto on_halves = [&](uint64_t index) {
      Value* first = half(x, index);
      return b.CreateBinOp(opcode, first, half(y, index));
    };
    switch (opcode) {
      case Opcode::Add:
      case Opcode::Sub: {
        Value* lower = on_halves(0);
        Value* carry =
            opcode == Opcode::Add ? b.CreateICmpULT(lower, low(x)) : b.CreateICmpUGT(lower, low(x));
        return join(lower,
                    b.CreateBinOp(opcode, on_halves(1), b.CreateZExt(carry, b.getInt64Ty())));
      }
      case Opcode::Mul: {
        Value* cross = b.CreateAdd(b.CreateMul(low(x), high(y)), b.CreateMul(high(x), low(y)));
        return join(on_halves(0), b.CreateAdd(built_in("_Z6mul_himm", {low(x), low(y)}), cross));
      }
      case Opcode::Shl:
      case Opcode::LShr:
      case Opcode::AShr: return shift(opcode, x, low(y));
      case Opcode::UDiv: {
        if (!division_) division_ = make_division();
        llvm::CallInst* call = b.CreateCall(division_, {x, y});
        call->setCallingConv(llvm::CallingConv::SPIR_FUNC);
        return call;
      }
      case Opcode::SDiv:
        return negated_if(is_negative(b.CreateXor(x, y)), b.CreateUDiv(magnitude(x), magnitude(y)));
      case Opcode::URem: return b.CreateSub(x, b.CreateMul(b.CreateUDiv(x, y), y));
      case Opcode::SRem: return b.CreateSub(x, b.CreateMul(b.CreateSDiv(x, y), y));
      default: return join(on_halves(0), on_halves(1));
    }
  }

  Value* comparison(llvm::CmpInst::Predicate predicate, Value* x, Value* y) {
    return b.CreateSelect(
        b.CreateICmpEQ(high(x), high(y)),
        b.CreateICmp(llvm::ICmpInst::getUnsignedPredicate(predicate), low(x), low(y)),
        b.CreateICmp(predicate, high(x), high(y)));
  }

  // Rounds once: the top 64 bits are converted, and their last says whether any lower one is set.
  Value* to_real(Value* wide, llvm::Type* type) {
    Value* excess = b.CreateSub(b.getInt64(64), built_in("_Z3clzm", {high(wide)}));
    Value* top = shift(Opcode::LShr, wide, excess);
    Value* inexact = b.CreateICmpNE(shift(Opcode::Shl, top, excess), wide);
    Value* real = b.CreateUIToFP(b.CreateOr(low(top), b.CreateZExt(inexact, b.getInt64Ty())), type);
    Value* some = b.CreateLShr(excess, 1);
    for (Value* exponent : {some, b.CreateSub(excess, some)}) {
      real = b.CreateFMul(real, b.CreateUIToFP(b.CreateShl(b.getInt64(1), exponent), type));
    }
    return real;
  }

  Value* from_real(Value* real) {
    if (real->getType()->isHalfTy()) real = b.CreateFPExt(real, b.getFloatTy());
    const auto times = [&](Value* value, double factor) {
      return b.CreateFMul(value, llvm::ConstantFP::get(real->getType(), factor));
    };
    Value* is_below_zero = b.CreateFCmpOLT(real, llvm::ConstantFP::get(real->getType(), 0));
    Value* size = b.CreateSelect(is_below_zero, b.CreateFNeg(real), real);
    Value* upper = b.CreateFPToUI(times(size, 0x1p-64), b.getInt64Ty());
    Value* rest = b.CreateFSub(size, times(b.CreateUIToFP(upper, real->getType()), 0x1p64));
    return negated_if(is_below_zero, join(b.CreateFPToUI(rest, b.getInt64Ty()), upper));
  }

  Value* choose_by_number(llvm::SwitchInst& choice) {
    Value* number = b.getInt32(choice.getNumCases());
    for (const auto& label : choice.cases()) {
      number = b.CreateSelect(b.CreateICmpEQ(choice.getCondition(), label.getCaseValue()),
                              b.getInt32(label.getCaseIndex()), number);
    }
    llvm::SwitchInst* narrow = b.CreateSwitch(number, choice.getDefaultDest());
    for (const auto& label : choice.cases()) {
      narrow->addCase(b.getInt32(label.getCaseIndex()), label.getCaseSuccessor());
    }
    return narrow;
  }

  Value* count_zeros(const char* function, Value* first, Value* second) {
    Value* further =
        b.CreateSelect(b.CreateIsNull(first), built_in(function, {second}), b.getInt64(0));
    return join(b.CreateAdd(built_in(function, {first}), further), b.getInt64(0));
  }

  Value* call_narrowly(llvm::CallInst& call) {
    if (call.getFunctionType()->isVarArg()) {
      // As the author of printf("%llu", x) expects.
      llvm::SmallVector<Value*> arguments;
      for (Value* argument : call.args())
        arguments.push_back(is_wide(argument) ? low(argument) : argument);
      llvm::CallInst* narrow = b.CreateCall(call.getCalledFunction(), arguments);
      narrow->setCallingConv(call.getCallingConv());
      return narrow;
    }
    Value* x = call.getArgOperand(0);
    switch (call.getIntrinsicID()) {
      case llvm::Intrinsic::ctlz: return count_zeros("_Z3clzm", high(x), low(x));
      case llvm::Intrinsic::cttz: return count_zeros("_Z3ctzm", low(x), high(x));
      case llvm::Intrinsic::ctpop:
        return join(
            b.CreateAdd(built_in("_Z8popcountm", {low(x)}), built_in("_Z8popcountm", {high(x)})),
            b.getInt64(0));
      case llvm::Intrinsic::abs: return magnitude(x);
      default: throw refusal(call.getCalledFunction()->getName());
    }
  }

  Value* replacement(llvm::Instruction& instruction) {
    Value* x = instruction.getOperand(0);
    llvm::Type* type = instruction.getType();
    if (const auto* binary = llvm::dyn_cast<llvm::BinaryOperator>(&instruction)) {
      return arithmetic(binary->getOpcode(), x, instruction.getOperand(1));
    }
    switch (instruction.getOpcode()) {
      case Opcode::ICmp:
        return comparison(llvm::cast<llvm::ICmpInst>(instruction).getPredicate(), x,
                          instruction.getOperand(1));
      case Opcode::Select: {
        Value* one = instruction.getOperand(1);
        Value* other = instruction.getOperand(2);
        return join(b.CreateSelect(x, low(one), low(other)),
                    b.CreateSelect(x, high(one), high(other)));
      }
      case Opcode::Trunc: return b.CreateTrunc(low(x), type);
      case Opcode::ZExt: return join(b.CreateZExt(x, b.getInt64Ty()), b.getInt64(0));
      case Opcode::SExt: {
        Value* lower = b.CreateSExt(x, b.getInt64Ty());
        return join(lower, b.CreateAShr(lower, 63));
      }
      case Opcode::PtrToInt: return join(b.CreatePtrToInt(x, b.getInt64Ty()), b.getInt64(0));
      case Opcode::IntToPtr: return b.CreateIntToPtr(low(x), type);
      case Opcode::UIToFP: return to_real(x, type);
      case Opcode::SIToFP: {
        Value* real = to_real(magnitude(x), type);
        return b.CreateSelect(is_negative(x), b.CreateFNeg(real), real);
      }
      case Opcode::FPToUI:
      case Opcode::FPToSI: return from_real(x);
      case Opcode::Switch: return choose_by_number(llvm::cast<llvm::SwitchInst>(instruction));
      case Opcode::Call: return call_narrowly(llvm::cast<llvm::CallInst>(instruction));
      default: throw refusal(instruction.getOpcodeName());
    }
  }

  llvm::Module& module_;
  std::deque<llvm::Instruction*> pending_;
  llvm::IRBuilder<llvm::NoFolder, llvm::IRBuilderCallbackInserter> b{
      module_.getContext(), llvm::NoFolder(),
      llvm::IRBuilderCallbackInserter([this](llvm::Instruction* made) { note(made); })};
  llvm::Type* pair_type_ = llvm::FixedVectorType::get(b.getInt64Ty(), 2);
  llvm::Function* division_ = nullptr;
};

spirv::EditableInstruction make_type(SpvOp opcode, uint32_t result) {
  spirv::EditableInstruction type = spirv::EditableInstruction::make(opcode, {result});
  type.result_index = 1;
  return type;
}

}  // namespace

void split_wide_arithmetic(llvm::Module& module) { Splitter(module).run(); }

void replace_wide_type(spirv::EditableModule& module) {
  uint32_t wide = 0;
  uint32_t half = 0;
  for (spirv::EditableInstruction& global : std::exchange(module.globals, {})) {
    if (global.opcode() == SpvOpTypeInt && global[2] == wide_bits) {
      wide = global.result();
      half = module.bound++;
      module.globals.emplace_back(make_type(SpvOpTypeInt, half)).words.append({64, 0});
      global = make_type(SpvOpTypeVector, wide);
      global.append_id(half).words.push_back(2);
      module.require_capability(SpvCapabilityInt64);
    } else if (global.opcode() == SpvOpConstant && global[1] == wide) {
      spirv::EditableInstruction pair =
          spirv::EditableInstruction::make_value(SpvOpConstantComposite, wide, global.result());
      for (const size_t word : {3, 5}) {
        module.globals
            .emplace_back(spirv::EditableInstruction::make_value(SpvOpConstant, half, module.bound))
            .words.append({global[word], global[word + 1]});
        pair.append_id(module.bound++);
      }
      global = std::move(pair);
    } else if (global.opcode() == SpvOpTypeInt &&
               !llvm::is_contained({8U, 16U, 32U, 64U}, global[2])) {
      throw BadInput(concat("SPIR-V has no integer of ", global[2], " bits"));
    } else if ((global.opcode() == SpvOpTypeVector && global[2] == wide) ||
               (global.opcode() == SpvOpSpecConstantOp && global[1] == wide)) {
      throw BadInput(
          "a 'long long' has 128 bits, and is neither in a vector nor a constant address");
    }
    module.globals.push_back(std::move(global));
  }
  if (wide == 0) return;
  std::erase_if(module.capabilities, [](const spirv::EditableInstruction& capability) {
    return capability[1] == SpvCapabilityArbitraryPrecisionIntegersINTEL;
  });
  std::erase_if(module.extensions, [](const spirv::EditableInstruction& extension) {
    return extension.view().text(1) == "SPV_INTEL_arbitrary_precision_integers";
  });
  // SPIR-V allows no type twice, and the linker merges those that are equal.
  module = link_modules({std::move(module)});
}

}  // namespace trefoil::compiler
