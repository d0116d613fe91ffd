// Atomics. One thread runs a whole work-group, so those on shared memory are plain arithmetic.

#include "drivers/lanepipe/emit/address.h"
#include "drivers/lanepipe/emit/operation.h"
#include "drivers/lanepipe/emit/program.h"
#include "drivers/lanepipe/emit/records.h"

namespace trefoil::lanepipe {
namespace {

using llvm::AtomicRMWInst;

constexpr auto order = llvm::AtomicOrdering::SequentiallyConsistent;

struct AtomicKind {
  nir_op arithmetic;                                // nir_op_mov for an exchange.
  std::optional<AtomicRMWInst::BinOp> instruction;  // No processor has one for floats.
  bool settles = false;                             // Most updates change nothing.
};

std::optional<AtomicKind> kind_of(nir_atomic_op operation) {
  switch (operation) {
    case nir_atomic_op_iadd: return AtomicKind{nir_op_iadd, AtomicRMWInst::Add};
    case nir_atomic_op_imin: return AtomicKind{nir_op_imin, AtomicRMWInst::Min, true};
    case nir_atomic_op_umin: return AtomicKind{nir_op_umin, AtomicRMWInst::UMin, true};
    case nir_atomic_op_imax: return AtomicKind{nir_op_imax, AtomicRMWInst::Max, true};
    case nir_atomic_op_umax: return AtomicKind{nir_op_umax, AtomicRMWInst::UMax, true};
    case nir_atomic_op_iand: return AtomicKind{nir_op_iand, AtomicRMWInst::And};
    case nir_atomic_op_ior: return AtomicKind{nir_op_ior, AtomicRMWInst::Or};
    case nir_atomic_op_ixor: return AtomicKind{nir_op_ixor, AtomicRMWInst::Xor};
    case nir_atomic_op_fadd: return AtomicKind{nir_op_fadd};
    case nir_atomic_op_fmin: return AtomicKind{nir_op_fmin, std::nullopt, true};
    case nir_atomic_op_fmax: return AtomicKind{nir_op_fmax, std::nullopt, true};
    case nir_atomic_op_xchg:
    case nir_atomic_op_cmpxchg: return AtomicKind{nir_op_mov, AtomicRMWInst::Xchg};
    default: return std::nullopt;
  }
}

class Atomic {
 public:
  Atomic(Emitter& emitter, nir_intrinsic_instr* intrinsic, const AccessInfo& access,
         AtomicKind kind)
      : emitter_(emitter), b(emitter.b), access_(access), kind_(kind), address_(emitter, access) {
    for (unsigned index = 1; index < nir_intrinsic_infos[intrinsic->intrinsic].num_srcs; ++index) {
      for (Value* part : emitter.get(intrinsic->src[index]).all_parts(b))
        operands_.push_back(b.as_integer(part));
    }
  }

  ValueList emit() {
    if (!address_.shape().has(within_gang) && kind_.arithmetic != nir_op_mov) {
      return kind_.instruction ? combined() : in_sequence();
    }
    if (access_.space == Space::shared && emitter_.mask.empty()) return unrolled();
    ValueList inputs = address_.numbers();
    inputs.append(operands_);
    return b.for_each_lane(emitter_.mask, inputs, [&](const ValueList& lane) -> ValueList {
      return {apply(address_.pointer_from(lane[0]), llvm::ArrayRef<Value*>(lane).drop_front())};
    });
  }

 private:
  Value* combine(Value* one, Value* other) const {
    return b.as_integer(operation(b, kind_.arithmetic, {one, other}, access_.bit_size));
  }

  // Replaces what is there by `change` of it, and returns it. It tries until no other thread has
  // come between.
  Value* modify(Value* pointer, llvm::function_ref<Value*(Value*)> change) const {
    Type* type = b.getIntNTy(access_.bit_size);
    if (access_.space != Space::global) {
      const Records memory(b, access_, type, 1);
      Value* old = memory.load(memory.word(), pointer);
      memory.store(change(old), pointer);
      return old;
    }
    auto* first = b.CreateLoad(type, pointer);
    first->setAtomic(order);
    BasicBlock* before = b.GetInsertBlock();
    BasicBlock* loop = b.block("try");
    BasicBlock* done = b.block("exchanged");
    b.enter(loop);
    auto* old = b.CreatePHI(type, 2);
    old->addIncoming(first, before);
    Value* desired = change(old);
    if (kind_.settles) b.continue_if(b.CreateICmpNE(desired, old), done);
    Value* outcome = b.CreateAtomicCmpXchg(pointer, old, desired, {}, order, order);
    old->addIncoming(b.CreateExtractValue(outcome, 0), b.GetInsertBlock());
    b.CreateCondBr(b.CreateExtractValue(outcome, 1), done, loop);
    b.SetInsertPoint(done);
    return old;
  }

  // A minimum or maximum seldom changes, and reading it leaves its line in every core's cache.
  Value* update(Value* pointer, Value* operand) const {
    const auto locked = [&]() -> ValueList {
      return {b.CreateAtomicRMW(*kind_.instruction, pointer, operand, {}, order)};
    };
    if (!kind_.settles) return locked()[0];
    auto* old = b.CreateLoad(operand->getType(), pointer);
    old->setAtomic(order);
    return b.either(
        b.CreateICmpEQ(combine(old, operand), old), [&] { return ValueList{old}; }, locked)[0];
  }

  // Adds to the thread's own table, and so takes a lock only when another address wants the place.
  Value* add_to_partial_sum(Value* pointer, Value* amount) const {
    Value* word = b.CreateLShr(b.CreatePtrToInt(pointer, b.getInt64Ty()), 2);
    Value* owner = b.CreateGEP(llvm::ArrayType::get(b.getInt8Ty(), sizeof(PartialSum)),
                               emitter_.frame_field(offsetof(Frame, partial_sums), b.getPtrTy()),
                               b.CreateAnd(word, partial_sum_count - 1));
    Value* sum = b.offset(owner, offsetof(PartialSum, sum));
    Value* old_owner = b.CreateLoad(b.getPtrTy(), owner);
    Value* old_sum = b.CreateLoad(b.getInt32Ty(), sum);
    const auto evict = [&]() -> ValueList {
      b.either(
          b.CreateIsNull(old_sum), [] { return ValueList{}; },
          [&] {
            b.CreateAtomicRMW(AtomicRMWInst::Add, old_owner, old_sum, {}, order);
            return ValueList{};
          });
      b.CreateStore(pointer, owner);
      return {b.getInt32(0)};
    };
    Value* earlier = b.either(
        b.CreateICmpEQ(old_owner, pointer), [&] { return ValueList{old_sum}; }, evict)[0];
    b.CreateStore(b.CreateAdd(earlier, amount), sum);
    return earlier;
  }

  // A comparing exchange has two operands: what is expected, and what replaces it.
  Value* apply(Value* pointer, llvm::ArrayRef<Value*> operands) const {
    if (access_.space == Space::global && kind_.instruction) {
      if (emitter_.program.keeps_partial_sums) return add_to_partial_sum(pointer, operands[0]);
      if (operands.size() == 1) return update(pointer, operands[0]);
      return b.CreateExtractValue(
          b.CreateAtomicCmpXchg(pointer, operands[0], operands[1], {}, order, order), 0);
    }
    return modify(pointer, [&](Value* old) {
      if (operands.size() == 2) {
        return b.CreateSelect(b.CreateICmpEQ(old, operands[0]), operands[1], old);
      }
      return kind_.arithmetic == nir_op_mov ? operands[0] : combine(old, operands[0]);
    });
  }

  ValueList unrolled() const {
    ValueList results;
    for (unsigned part = 0; part < b.gang.parts(); ++part) {
      const ValueList pointers = address_.lane_pointers(part);
      Value* olds = llvm::UndefValue::get(operands_[0]->getType());
      for (unsigned lane = 0; lane < b.gang.lanes; ++lane) {
        ValueList own;
        for (size_t index = part; index < operands_.size(); index += b.gang.parts()) {
          own.push_back(b.CreateExtractElement(operands_[index], lane));
        }
        olds = b.CreateInsertElement(olds, apply(pointers[lane], own), lane);
      }
      results.push_back(olds);
    }
    return results;
  }

  // The gang makes one update, and each lane sees what the lanes before it would have left.
  ValueList combined() const {
    Value* nothing = identity(b, kind_.arithmetic, access_.bit_size);
    Value* total = b.CreateExtractElement(nothing, uint64_t{0});
    ValueList earlier;
    for (unsigned part = 0; part < b.gang.parts(); ++part) {
      Value* own = operands_[part];
      if (!emitter_.mask.empty())
        own = b.CreateSelect(b.predicate(emitter_.mask[part]), own, nothing);
      Value* running = inclusive_scan(b, kind_.arithmetic, own, access_.bit_size);
      earlier.push_back(combine(b.splat(total), shift_lanes(b, running, nothing, 1)));
      total = combine(total, b.CreateExtractElement(running, b.gang.lanes - 1));
    }
    Value* old = b.splat(apply(address_.first(0), total));
    for (Value*& part : earlier) part = combine(old, part);
    return earlier;
  }

  // Floats round, so the lanes' updates are worked out one after the other. They too are made as
  // one.
  ValueList in_sequence() const {
    // These leave any number as it is, and NaN a NaN.
    const uint64_t sign = uint64_t{1} << (access_.bit_size - 1);
    Value* nothing = b.splat(b.getIntN(access_.bit_size, kind_.settles ? sign - 1 : sign));
    ValueList own = operands_;
    for (unsigned part = 0; part < emitter_.mask.size(); ++part) {
      own[part] = b.CreateSelect(b.predicate(emitter_.mask[part]), own[part], nothing);
    }
    ValueList olds(own.size(), nothing);
    modify(address_.first(0), [&](Value* value) {
      for (unsigned part = 0; part < own.size(); ++part) {
        for (unsigned lane = 0; lane < b.gang.lanes; ++lane) {
          olds[part] = b.CreateInsertElement(olds[part], value, lane);
          value = combine(value, b.CreateExtractElement(own[part], lane));
        }
      }
      return value;
    });
    return olds;
  }

  Emitter& emitter_;
  Builder& b;
  const AccessInfo& access_;
  AtomicKind kind_;
  GangAddress address_;
  ValueList operands_;
};

}  // namespace

void emit_atomic(Emitter& emitter, nir_intrinsic_instr* intrinsic, const AccessInfo& access) {
  const auto kind = kind_of(nir_intrinsic_atomic_op(intrinsic));
  if (!kind) refuse(&intrinsic->instr);
  const nir_scalar result{&intrinsic->def, 0};
  const ValueList parts = Atomic(emitter, intrinsic, access, *kind).emit();
  emitter.define(result, Lanes::from_parts(emitter.b, emitter.shapes[result], parts));
}

}  // namespace trefoil::lanepipe
