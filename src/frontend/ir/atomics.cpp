#include "frontend/ir/atomics.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

#include <algorithm>

#include "frontend/llvm_version.h"
#include "program/module.h"
#include "spirv/instruction.h"
#include "util/concat.h"

namespace trefoil::compiler {
namespace {

using llvm::AtomicOrdering;
using llvm::AtomicRMWInst;
using llvm::Value;

constexpr unsigned private_space = 0;
constexpr unsigned word_bits = 32;

BadInput atomic_refusal(const llvm::Instruction& instruction) {
  return BadInput(concat("function '", instruction.getFunction()->getName().str(),
                         "' has an atomic operation on an object that is not of 1, 2, 4 or 8 "
                         "bytes and aligned to its size"));
}

uint32_t semantics_of(AtomicOrdering order) {
  constexpr uint32_t memory =
      SpvMemorySemanticsWorkgroupMemoryMask | SpvMemorySemanticsCrossWorkgroupMemoryMask;
  switch (order) {
    case AtomicOrdering::Acquire: return memory | SpvMemorySemanticsAcquireMask;
    case AtomicOrdering::Release: return memory | SpvMemorySemanticsReleaseMask;
    case AtomicOrdering::AcquireRelease: return memory | SpvMemorySemanticsAcquireReleaseMask;
    case AtomicOrdering::SequentiallyConsistent:
      return memory | SpvMemorySemanticsSequentiallyConsistentMask;
    default: return SpvMemorySemanticsMaskNone;
  }
}

// Null where SPIR-V has none.
const char* operation_name(AtomicRMWInst::BinOp operation) {
  switch (operation) {
    case AtomicRMWInst::Xchg: return "AtomicExchange";
    case AtomicRMWInst::Add: return "AtomicIAdd";
    case AtomicRMWInst::Sub: return "AtomicISub";
    case AtomicRMWInst::And: return "AtomicAnd";
    case AtomicRMWInst::Or: return "AtomicOr";
    case AtomicRMWInst::Xor: return "AtomicXor";
    case AtomicRMWInst::Max: return "AtomicSMax";
    case AtomicRMWInst::Min: return "AtomicSMin";
    case AtomicRMWInst::UMax: return "AtomicUMax";
    case AtomicRMWInst::UMin: return "AtomicUMin";
    default: return nullptr;
  }
}

// The translator makes an instruction of a call to its name, mangled as a C++ function.
Value* call_spirv(llvm::IRBuilder<>& b, std::string_view instruction, llvm::Type* result,
                  llvm::ArrayRef<Value*> operands, llvm::Type* pointee = nullptr) {
  const auto letter = [](llvm::Type* integer) { return integer->isIntegerTy(64) ? 'l' : 'i'; };
  const std::string name = concat("__spirv_", instruction);
  std::string mangled = concat("_Z", name.size(), name);
  std::vector<llvm::Type*> types;
  for (Value* operand : operands) {
    llvm::Type* type = types.emplace_back(operand->getType());
    if (type->isPointerTy()) mangled += concat("PU3AS", type->getPointerAddressSpace());
    mangled += letter(type->isPointerTy() ? pointee : type);
  }
  llvm::FunctionCallee function = b.GetInsertBlock()->getModule()->getOrInsertFunction(
      mangled, llvm::FunctionType::get(result, types, false));
  llvm::cast<llvm::Function>(function.getCallee())->setCallingConv(llvm::CallingConv::SPIR_FUNC);
  llvm::CallInst* call = b.CreateCall(function, operands);
  call->setCallingConv(llvm::CallingConv::SPIR_FUNC);
  return call;
}

// The object of one atomic instruction, as the whole or a part of an aligned integer: its cell.
class AtomicObject {
 public:
  AtomicObject(llvm::Instruction& instruction, Value* pointer, llvm::Type* type,
               AtomicOrdering order)
      : b(&instruction), type_(type), order_(order) {
    const uint64_t size = instruction.getModule()->getDataLayout().getTypeStoreSizeInBits(type);
    if (size > 64) throw atomic_refusal(instruction);
    bits_type_ = b.getIntNTy(size);
    cell_type_ = b.getIntNTy(std::max<unsigned>(size, word_bits));
    const unsigned space = pointer->getType()->getPointerAddressSpace();
    if (size < word_bits) {
      Value* excess = b.CreateAnd(b.CreatePtrToInt(pointer, b.getInt64Ty()), word_bits / 8 - 1);
      shift_ = b.CreateShl(b.CreateTrunc(excess, cell_type_), 3);
      pointer = b.CreateBitCast(pointer, pointer_to(b.getInt8Ty(), space));
      pointer = b.CreateGEP(b.getInt8Ty(), pointer, b.CreateNeg(excess));
    }
    cell_ = b.CreateBitCast(pointer, pointer_to(cell_type_, space));
  }

  Value* load() { return value_in(operate("AtomicLoad", cell_type_, order_, {})); }

  void store(Value* value) {
    if (shift_) {
      modify(AtomicRMWInst::Xchg, value);
    } else {
      operate("AtomicStore", b.getVoidTy(), order_, {bits_of(value)});
    }
  }

  // This and the next give the value that the object had.
  Value* modify(AtomicRMWInst::BinOp operation, Value* operand) {
    if (const char* name = operation_name(operation); name && !shift_) {
      return value_in(operate(name, cell_type_, order_, {bits_of(operand)}));
    }
    return update(
        [&](Value* old) { return llvm::buildAtomicRMWValue(operation, b, old, operand); });
  }

  Value* compare_exchange(Value* expected, Value* desired) {
    if (!shift_) return value_in(exchange_cell(bits_of(expected), bits_of(desired)));
    return update(
        [&](Value* old) { return b.CreateSelect(b.CreateICmpEQ(old, expected), desired, old); });
  }

 private:
  Value* operate(const char* name, llvm::Type* result, AtomicOrdering order,
                 llvm::ArrayRef<Value*> rest) {
    llvm::SmallVector<Value*> operands{cell_, b.getInt32(SpvScopeDevice),
                                       b.getInt32(semantics_of(order))};
    llvm::append_range(operands, rest);
    return call_spirv(b, name, result, operands, cell_type_);
  }

  Value* exchange_cell(Value* expected, Value* desired) {
    const AtomicOrdering on_failure = llvm::AtomicCmpXchgInst::getStrongestFailureOrdering(order_);
    return operate("AtomicCompareExchange", cell_type_, order_,
                   {b.getInt32(semantics_of(on_failure)), desired, expected});
  }

  Value* bits_of(Value* value) { return b.CreateBitOrPointerCast(value, bits_type_); }

  Value* value_in(Value* cell) {
    if (shift_) cell = b.CreateTrunc(b.CreateLShr(cell, shift_), bits_type_);
    return b.CreateBitOrPointerCast(cell, type_);
  }

  Value* with_value(Value* cell, Value* value) {
    if (!shift_) return bits_of(value);
    const auto placed = [&](Value* bits) {
      return b.CreateShl(b.CreateZExt(bits, cell_type_), shift_);
    };
    Value* mask = b.CreateNot(placed(llvm::Constant::getAllOnesValue(bits_type_)));
    Value* others = b.CreateAnd(cell, mask);
    return b.CreateOr(others, placed(bits_of(value)));
  }

  // Tries until nothing else has changed the cell in between.
  Value* update(llvm::function_ref<Value*(Value*)> new_value) {
    Value* first = operate("AtomicLoad", cell_type_, AtomicOrdering::Monotonic, {});
    llvm::BasicBlock* before = b.GetInsertBlock();
    llvm::BasicBlock* after = before->splitBasicBlock(b.GetInsertPoint());
    auto* loop = llvm::BasicBlock::Create(b.getContext(), "", before->getParent(), after);
    before->getTerminator()->setSuccessor(0, loop);

    b.SetInsertPoint(loop);
    llvm::PHINode* expected = b.CreatePHI(cell_type_, 2);
    Value* old = value_in(expected);
    Value* found = exchange_cell(expected, with_value(expected, new_value(old)));
    expected->addIncoming(first, before);
    expected->addIncoming(found, loop);
    b.CreateCondBr(b.CreateICmpEQ(found, expected), after, loop);
    return old;
  }

  llvm::IRBuilder<> b;
  llvm::Type* type_;
  AtomicOrdering order_;
  llvm::Type* bits_type_ = nullptr;
  llvm::Type* cell_type_ = nullptr;
  Value* cell_ = nullptr;
  Value* shift_ = nullptr;  // In bits. Null if the object fills its cell.
};

void replace_atomic(llvm::AtomicCmpXchgInst& exchange) {
  Value* expected = exchange.getCompareOperand();
  Value* old = AtomicObject(exchange, exchange.getPointerOperand(), expected->getType(),
                            exchange.getMergedOrdering())
                   .compare_exchange(expected, exchange.getNewValOperand());
  Value* succeeded = llvm::IRBuilder<>(&exchange).CreateICmpEQ(old, expected);
  for (llvm::User* user : llvm::to_vector(exchange.users())) {
    auto* part = llvm::cast<llvm::ExtractValueInst>(user);
    part->replaceAllUsesWith(part->getIndices().front() == 0 ? old : succeeded);
    part->eraseFromParent();
  }
}

void replace_atomic(llvm::Instruction& atomic) {
  if (auto* load = llvm::dyn_cast<llvm::LoadInst>(&atomic)) {
    atomic.replaceAllUsesWith(
        AtomicObject(atomic, load->getPointerOperand(), load->getType(), load->getOrdering())
            .load());
  } else if (auto* store = llvm::dyn_cast<llvm::StoreInst>(&atomic)) {
    Value* value = store->getValueOperand();
    AtomicObject(atomic, store->getPointerOperand(), value->getType(), store->getOrdering())
        .store(value);
  } else if (auto* change = llvm::dyn_cast<AtomicRMWInst>(&atomic)) {
    atomic.replaceAllUsesWith(
        AtomicObject(atomic, change->getPointerOperand(), change->getType(), change->getOrdering())
            .modify(change->getOperation(), change->getValOperand()));
  } else if (auto* exchange = llvm::dyn_cast<llvm::AtomicCmpXchgInst>(&atomic)) {
    replace_atomic(*exchange);
  } else if (const auto& fence = llvm::cast<llvm::FenceInst>(atomic);
             fence.getSyncScopeID() != llvm::SyncScope::SingleThread) {
    llvm::IRBuilder<> b(&atomic);
    call_spirv(b, "MemoryBarrier", b.getVoidTy(),
               {b.getInt32(SpvScopeDevice), b.getInt32(semantics_of(fence.getOrdering()))});
  }
  atomic.eraseFromParent();
}

bool is_on_private_memory(const llvm::Instruction& atomic) {
  if (llvm::isa<llvm::FenceInst>(atomic)) return false;
  const Value* pointer = atomic.getOperand(llvm::isa<llvm::StoreInst>(atomic) ? 1 : 0);
  return pointer->getType()->getPointerAddressSpace() == private_space;
}

// No other work-item can see private memory.
void make_plain(llvm::Instruction& atomic) {
  if (auto* load = llvm::dyn_cast<llvm::LoadInst>(&atomic)) {
    load->setAtomic(AtomicOrdering::NotAtomic);
  } else if (auto* store = llvm::dyn_cast<llvm::StoreInst>(&atomic)) {
    store->setAtomic(AtomicOrdering::NotAtomic);
  } else if (auto* change = llvm::dyn_cast<AtomicRMWInst>(&atomic)) {
    llvm::lowerAtomicRMWInst(change);
  } else {
    llvm::lowerAtomicCmpXchgInst(llvm::cast<llvm::AtomicCmpXchgInst>(&atomic));
  }
}

// Clang leaves an object of any other size or alignment to a library that takes locks.
bool calls_atomic_library(const llvm::Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  if (!call) return false;
  const auto* callee =
      llvm::dyn_cast<llvm::Function>(call->getCalledOperand()->stripPointerCasts());
  if (!callee || !callee->isDeclaration()) return false;
  const std::string_view name = callee->getName();
  return name.starts_with("__atomic_") || name.starts_with("__opencl_atomic_");
}

}  // namespace

void legalize_atomics(llvm::Module& module) {
  std::vector<llvm::Instruction*> atomics;
  for (llvm::Function& function : module) {
    for (llvm::Instruction& instruction : llvm::instructions(function)) {
      if (calls_atomic_library(instruction)) throw atomic_refusal(instruction);
      if (instruction.isAtomic()) atomics.push_back(&instruction);
    }
  }
  for (llvm::Instruction* atomic : atomics) {
    if (is_on_private_memory(*atomic)) {
      make_plain(*atomic);
    } else {
      replace_atomic(*atomic);
    }
  }
}

}  // namespace trefoil::compiler
